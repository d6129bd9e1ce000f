import re

from matplotlib.image import imread


def test_the_demo_beats_hop_counts_and_draws_a_picture(rgg):
    run = rgg("demo", "--nodes", 800)
    errors = re.findall(r"over .*? ([\d.]+) +([\d.]+)", run.stdout)
    assert len(errors) == 2
    assert all(float(ours) < 0.7 * float(hops) for ours, hops in errors)
    assert imread("demo.png").std() > 0.1


def test_the_demo_refuses_a_name_that_is_no_picture(rgg):
    run = rgg("demo", "-o", "edges.csv")
    assert run.exit_code == 1
    assert ".png" in run.stderr
