import gzip
import io
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import rgg_graph
from rgg_graph.many import groups
from rgg_graph.many.file_names import file_name
from rgg_graph.many.ledger import opened_ledger

pytestmark = pytest.mark.usefixtures("on_threads")
DAYS = "mon", "007", "7"


def read(source):
    text = dict.fromkeys(["source", "target", "day", "trips", "group", "file"], str)
    return pd.read_csv(source, dtype=text)


def has_distances_of(written, results, days=DAYS):
    pairs = zip(days, results, strict=True)
    return all(np.array_equal(written.latent_distance[written.day == day], fit.edge_distances) for day, fit in pairs)


@pytest.fixture
def fit(rgg, trips):
    trips.to_csv("trips.csv", index=False)
    return lambda options, source="trips.csv", **more: rgg(
        "fit", source, "--group-by", "day", "--dimension", 2, *options.split(), **more
    )


def test_every_row_gets_its_own_graphs_distance_and_a_bad_group_stops_no_other(fit, trips, alone):
    with Path("trips.csv").open("a") as file:
        file.write("tiny,1,2,1\n,1,2,1\nhalf,,,\n")
    run = fit("-o out.csv --standard-errors")
    written, summary = read("out.csv"), read("out.summary.csv")
    assert run.exit_code == 1
    assert "Group 'tiny' was not fitted: The largest component has 2 nodes" in run.stderr
    assert "3 fitted, 3 refused" in run.stderr
    assert list(written) == ["source", "target", "day", "trips", "latent_distance", "standard_error"]
    assert written[["day", "source", "target", "trips"]][:-3].to_numpy().tolist() == trips.to_numpy().tolist()
    assert has_distances_of(written, alone)
    assert np.array_equal(written.standard_error[written.day == "7"], alone[2].edge_standard_errors)
    assert written.latent_distance[-3:].isna().all()
    assert summary.group.fillna("").tolist() == [*DAYS, "tiny", "", "half"]
    assert summary.rows.tolist() == [len(each.edge_distances) for each in alone] + [1, 1, 1]
    assert summary.verdict[:3].tolist() == [each.report.verdict for each in alone]
    assert "no value in 'day'" in summary.message[4]
    assert "has no source" in summary.message[5]


def test_only_groups_whose_rows_options_or_files_changed_are_fitted_again(fit, trips, alone, monkeypatch):
    record, recorded = groups._record, []

    def interrupted(*arguments):
        if len(recorded) == 2:
            raise KeyboardInterrupt
        recorded.append(record(*arguments))

    with monkeypatch.context() as patch:
        patch.setattr(groups, "_record", interrupted)
        run = fit("-o out.csv --save fits")
    assert (run.exit_code, "goes on from" in run.stderr, Path("out.csv").exists()) == (130, True, False)
    assert "2 finished earlier, 1 fitted" in fit("-o out.csv --save fits").stderr
    assert has_distances_of(read("out.csv"), alone)

    trips.assign(note="new").to_csv("trips.csv", index=False)
    assert ": 3 finished earlier." in fit("-o out.csv --save fits --workers 1 --threads 2").stderr
    assert set(read("out.csv").note) == {"new"}

    trips[1:].to_csv("trips.csv", index=False)
    Path("fits/7.rgg").unlink()
    assert "1 finished earlier, 2 fitted" in fit("-o out.csv --save fits").stderr
    assert np.array_equal(rgg_graph.load("fits/7.rgg").edge_distances, alone[2].edge_distances)

    trips[trips.day == "7"].to_csv("trips.csv", index=False)
    assert ": 1 fitted." in fit("-o out.csv --save fits --seed 1").stderr
    with opened_ledger(Path("out.groups.db")) as ledger:
        assert ledger.edges("mon") is None
        assert "Another run has the same output" in fit("-o out.csv").stderr


def test_a_folder_of_parquet_files_with_a_group_spread_over_several(fit, trips, alone):
    for day, rows in trips.groupby("day"):
        Path(f"lake/day={day}").mkdir(parents=True)
        rows[:200].drop(columns="day").to_parquet(f"lake/day={day}/0.parquet", index=False)
        rows[200:].drop(columns="day").astype("category").assign(late=1).to_parquet(f"lake/day={day}/1", index=False)
    Path("lake/_SUCCESS").touch()
    run = fit("-o results --save results/fits", "lake")
    written = pd.read_parquet("results/distances.parquet")
    assert run.exit_code == 0, run.stderr
    assert has_distances_of(written, alone)
    assert written.late.isna().sum() == 3 * 200
    assert sorted(read("results/summary.csv").group) == sorted(DAYS)
    assert "inside the input" in fit("-o lake/out.parquet", "lake").stderr
    Path("lake/day=7/2.parquet").write_text("cut short")
    assert "lake: day=7/2.parquet: " in fit("-o results", "lake").stderr


def test_from_a_pipe_to_a_pipe_with_weights(fit, frames, trips):
    text = trips[trips.day == "mon"].to_csv(index=False, sep=";")
    run = fit("--weight 4", "-", input=gzip.compress(text.encode()))
    expected = rgg_graph.reconstruct(frames[0], dimension=2, weight="trips")
    assert has_distances_of(read(io.StringIO(run.stdout)), [expected], ["mon"])
    assert [path.name for path in Path().iterdir()] == ["trips.csv"]


def test_names_are_safe_in_any_file_system():
    names = ["rome", "Rome", "ROME", "../x", "a/b", "a\\b", "con", "nul.txt", ".", "", "é", "è", "-r", "x" * 300, "a\n"]
    files = [file_name(name) for name in names]
    assert len({file.casefold() for file in files}) == len(names)
    assert [file for file in files if "~" not in file] == ["rome"]
    assert all(file.isascii() and file[0].isalnum() and len(file) < 80 and not {*file} & {*"./\\\n"} for file in files)


def test_a_group_named_like_a_formula_is_text_in_both_tables(fit, trips):
    trips[trips.day == "mon"].assign(day="=cmd|'/c calc'!A1").to_csv("trips.csv", index=False)
    assert fit("-o out.csv --report pages").exit_code == 0
    summary = read("out.summary.csv")
    assert summary.group[0] == read("out.csv").day[0] == "'=cmd|'/c calc'!A1"
    assert "<html" in Path("pages", f"{summary.file[0]}.html").read_text("utf-8")
    assert fit("-o out.csv --report pages --static").exit_code == 0
    assert "<script" not in Path("pages", f"{summary.file[0]}.html").read_text("utf-8")


def test_anchors_are_shared_or_each_groups_own(fit, worlds, frames, trips):
    places = [pd.DataFrame(world.points[:12], columns=["x", "y"]).rename(str) for world in worlds]
    expected = rgg_graph.reconstruct(frames[0], anchors=places[0])
    trips[trips.day == "mon"].to_csv("trips.csv", index=False)
    own = pd.concat([places[1].assign(day="007"), places[0].assign(day="mon")])
    for table in own, pd.concat([places[0], places[1][:1].rename({"0": "elsewhere"})]):
        table.to_csv("places.csv", index_label="node")
        assert has_distances_of(read(io.StringIO(fit("--anchors places.csv").stdout)), [expected], ["mon"])


def test_a_changed_group_is_updated_from_its_saved_fit(fit, trips, alone):
    assert ": 3 fitted." in fit("-o out.csv --update fits").stderr
    trips[1:].to_csv("trips.csv", index=False)
    assert "2 finished earlier, 1 updated" in fit("-o out.csv --update fits").stderr
    expected = alone[0].update(trips[1:].query("day == 'mon'")[["from", "to"]])
    assert has_distances_of(read("out.csv"), [expected, *alone[1:]])
    assert rgg_graph.load("fits/mon.rgg").report.update.edges_removed == 1
    before = Path("out.csv").read_bytes()
    assert "--seed 5 contradicts the saved fit" in fit("-o out.csv --update fits --seed 5").stderr
    assert Path("out.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--group-by week", "No column 'week' to group by. The file has: 'day', "),
        ("--group-by from --source from --target to", "cannot both name the groups"),
        ("--weight visits", "These hold numbers: 'trips'"),
        ("--column trips", "--overwrite"),
        ("--link wobbly:1", "wobbly"),
        ("--node-id name", "--node-id is for"),
        ("--save fit.rgg", "names a folder"),
        ("--save absent/fits", "no folder absent"),
        ("-o trips.csv", "would replace the input"),
        ("-o out.csv --summary out.csv", "both name"),
        ("--summary summary.xlsx", "Cannot write .xlsx"),
        ("--update fits --changes new.csv", "not both"),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "not both"),
    ],
)
def test_a_mistake_costs_two_lines_at_most_and_no_file(fit, options, cause):
    run = fit(f"-o results {options}")
    assert (run.exit_code > 0, cause in run.stderr) == (True, True), run.stderr
    assert len(run.stderr.splitlines()) <= 2
    assert [path.name for path in Path().iterdir()] == ["trips.csv"]


def test_ctrl_c_ends_the_workers_and_keeps_what_is_finished(installed_command, fit, trips):
    pd.concat(trips.assign(day=trips.day + f"-{week}") for week in range(20)).to_csv("trips.csv", index=False)
    options = "--group-by day -o out.csv --save fits --workers 1"
    process = subprocess.Popen(
        [installed_command, "fit", "trips.csv", *options.split()],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs inherit it ignored
    )
    while process.poll() is None and not Path("fits/007-0.rgg").exists():
        time.sleep(0.02)
    children = psutil.Process(process.pid).children()
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60)[1].splitlines() == [
        "Interrupted. The same command goes on from the groups that are finished."
    ]
    assert children
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(children, timeout=5)[1])
    with opened_ledger(Path("out.groups.db")) as ledger:
        assert ledger.edges("mon-0")
