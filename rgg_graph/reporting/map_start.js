// Keeps what the user has chosen, and redraws the map when that changes.

// A pointer that moves further than this many pixels is dragging, not clicking.
const CLICK_SLACK = 4;

const frame = byId("map-frame"), finder = byId("map-finder"), searchBox = byId("map-search");
const views = data.views.filter((view) => hasWebGL || !isSolid(view));
const isMain = (node) => data.component[node] === data.main_component;
const state = { chosen: null, picked: null };
let backdropTraces;

function readView() {
  const view = views[byId("map-view").value], isShown = byId("map-others").checked ? () => true : isMain;
  const nodes = everyNode.filter(isShown), box = boxOf(view, nodes);
  Object.assign(state, { view, isShown, nodes, box, sight: wholeSight(view, box) });
  byId("map-note").textContent = [
    view.note,
    nodes.every(isMain) ? "" : "Components are set side by side unless anchors fix them, and the gaps mean nothing.",
    views.length < data.views.length ? "This browser has no WebGL, which the 3-D view needs." : "",
    hasWebGL || nodes.length <= MOST_SVG_NODES ? "" : "Without WebGL only some nodes are drawn, but the search finds the others.",
    data.edges.sources.length > MOST_EDGES_DRAWN ? "Only some edges are drawn until a node is chosen." : "",
  ].join(" ");
}

function readColouring() {
  Object.assign(state, { colouring: data.colourings[byId("map-colour").value], picked: null });
  showLegend(state.colouring, (picked) => {
    state.picked = picked;
    redraw();
  });
}

function redraw({ isBackdropKept = false } = {}) {
  const layers = Object.fromEntries(["edges", "surprises", "anchors"].map((name) => [name, byId(`map-${name}`).checked]));
  const size = dotSize(state);
  if (!isBackdropKept || size !== state.size) backdropTraces = backdrop({ ...state, layers, isDimmed: Boolean(state.chosen), size });
  state.size = size;
  return drawMap(state, [...backdropTraces, ...(state.chosen ? highlights(state.view, state.chosen) : [])]);
}

// Shows a node's edges and nearest, or with null none. If `isSought`, it may be out of sight, so the map goes to it.
function choose(node, isSought = true) {
  const isBackdropKept = Boolean(state.chosen) === (node !== null) && (node === null || state.isShown(node));
  const hadFocus = byId("map-node").contains(document.activeElement);
  state.chosen = node === null ? null : surroundingsOf(node);
  if (state.chosen && !state.isShown(node)) {
    byId("map-others").checked = true;
    readView();
  }
  if (state.chosen && isSought) state.sight = sightOfNode(state.view, state.box, state.chosen);
  showNode(state.chosen, choose);
  if (hadFocus) (byId("map-node").querySelector("h3") ?? frame).focus();
  return redraw({ isBackdropKept });
}

function press(key) {
  const sight = sightAfter(key, state.sight, wholeSight(state.view, state.box));
  if (sight) {
    state.sight = sight;
    redraw({ isBackdropKept: true });
  }
  return Boolean(sight);
}

function setUpControls() {
  const options = (titles) => titles.map((title, value) => element("option", { value }, title));
  byId("map-view").append(...options(views.map((view) => view.name)));
  byId("map-colour").append(...options(data.colourings.map((colouring) => colouring.title)));
  byId("map-colour").value = Math.max(data.colourings.findIndex(({ is_given, low, high }) => is_given || !(low >= high)), 0);
  byId("map-view").parentElement.hidden = views.length < 2;
  byId("map-anchors").parentElement.hidden = !data.anchoring;
  byId("map-others").parentElement.hidden = everyNode.every(isMain) || !everyNode.some(isMain);
  // Beside a solid, other components would take it off the middle that it turns about.
  const showOthers = () => (byId("map-others").checked = !isSolid(views[byId("map-view").value]) || !everyNode.some(isMain));
  const changeView = () => {
    readView();
    if (state.chosen && !state.isShown(state.chosen.node)) choose(null);
    redraw();
  };
  showOthers();
  byId("map-view").onchange = () => (showOthers(), changeView());
  byId("map-others").onchange = changeView;
  byId("map-colour").onchange = () => (readColouring(), redraw());
  for (const layer of ["edges", "surprises", "anchors"]) byId(`map-${layer}`).onchange = () => redraw();
  for (const button of byId("map-zoom").children) button.onclick = () => press(button.dataset.key);
}

function setUpSearch() {
  const close = () => (byId("map-results").hidden = true);
  const found = (node) => (searchBox.focus(), close(), choose(node));
  searchBox.oninput = searchBox.onclick = () => showMatches(searchBox.value, found);
  finder.onkeydown = (event) => {
    const stops = [searchBox, ...finder.querySelectorAll("button")], at = stops.indexOf(document.activeElement);
    // In a sample, a near match may not be the node that is meant, so the warning stays in view.
    if (event.key === "Enter" && at === 0) stops[1]?.[isSample && !search(searchBox.value).isExact ? "focus" : "click"]();
    else if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Escape") (searchBox.focus(), close());
    else return;
    event.preventDefault();
  };
  for (const kind of ["pointerdown", "focusin"]) document.addEventListener(kind, ({ target }) => finder.contains(target) || close(), true);
}

function setUpPointer() {
  let [pointer, pressedAt, hovered] = [[0, 0], null, null];
  const place = ({ clientX, clientY }) => [clientX - frame.getBoundingClientRect().left, clientY - frame.getBoundingClientRect().top];
  const listen = (kind, listener) => frame.addEventListener(kind, listener, true);
  const leave = () => ((hovered = null), (byId("map-tip").hidden = true));
  listen("pointermove", (event) => (pointer = place(event)));
  listen("pointerdown", (event) => ((pointer = pressedAt = place(event)), frame.focus({ preventScroll: true })));
  // Until the map is clicked, the wheel scrolls the page.
  listen("wheel", (event) => document.activeElement === frame || event.ctrlKey || event.stopPropagation());
  // In 3-D, plotly reports a click at the start of every drag.
  listen("pointerup", (event) => {
    const isClick = pressedAt && Math.hypot(...plus(place(event), pressedAt, -1)) <= CLICK_SLACK;
    if (isSolid(state.view) && isClick) requestAnimationFrame(() => setTimeout(() => hovered === null || choose(hovered, false)));
  });
  frame.onpointerleave = ({ pointerType }) => pointerType === "touch" || leave();
  plot.on("plotly_click", ({ points }) => isSolid(state.view) || choose(points[0].customdata, false));
  plot.on("plotly_unhover", leave);
  plot.on("plotly_hover", ({ points }) => {
    hovered = points[0].customdata ?? null;
    if (hovered === null) leave();
    else showTip(hovered, state.colouring, pointer);
  });
  plot.on("plotly_relayout", (change) => {
    state.sight = change["scene.camera"] ?? sightNow();
    if (!isSolid(state.view)) redraw({ isBackdropKept: true });
  });
}

function setUpKeys() {
  frame.onkeydown = (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event.key)) event.preventDefault();
  };
  byId("map-body").onkeydown = ({ key }) => key !== "Escape" || choose(null);
}

// In a report, the ends of the surprising edges lead to the map.
function linkSurprises() {
  const rows = document.querySelectorAll("#surprises tbody tr");
  if (rows.length !== data.surprises[0].length) return;
  rows.forEach((row, edge) =>
    data.surprises.forEach((ends, end) => {
      const onclick = () => (choose(ends[edge]), frame.focus());
      row.cells[end].append(element("button", { type: "button", title: "Show on the map", onclick }, ...row.cells[end].childNodes));
    }),
  );
}

async function loadPlotly() {
  const packed = new Blob([bytesOf(byId("map-library").textContent)]).stream();
  new Function(await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).text())();
}

await loadPlotly();
setUpControls();
readView();
readColouring();
showNode(null);
byId("explorer").hidden = false;
await (data.focus.length ? choose(data.focus[0]) : redraw());
setUpSearch();
setUpPointer();
setUpKeys();
linkSurprises();
// Only now, so that the picture stays if anything above fails.
document.body.classList.add("explored");
