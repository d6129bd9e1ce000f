// Draws the map with plotly.js. The only text of the user's that plotly sees is that of the labels, escaped.

// SVG is sharper and prints, but drags beyond this many dots.
const MOST_SVG_NODES = 4000;
// More edges than this only fill the map with ink.
const MOST_EDGES_DRAWN = 5000;
const MOST_LABELS = 40, LONGEST_LABEL = 28, CIRCLE_STEPS = 64, ARC_STEPS = 16;
const INK_PIXELS = 200, SMALLEST_DOT = 3, LARGEST_DOT = 10;
const AXES = ["x", "y", "z"];

const plot = byId("map-plot");
const hasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));
const thinned = (items, most) => items.filter((_, at) => at % Math.ceil(items.length / most) === 0);
const escaped = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

function traceOf(view, points, style) {
  const type = isSolid(view) ? "scatter3d" : hasWebGL && data.ids.length > MOST_SVG_NODES ? "scattergl" : "scatter";
  const axes = view.points.map((_, axis) => [AXES[axis], points.map((point) => point?.[axis] ?? null)]);
  return { type, mode: "markers", hoverinfo: "skip", ...Object.fromEntries(axes), ...style };
}

// Marks that can be pointed at carry their nodes.
function marksOf(view, nodes, marker) {
  const size = isSolid(view) ? 1 + marker.size / 2 : marker.size; // plotly draws them larger in 3-D
  return traceOf(view, nodes.map((node) => pointOf(view, node)), { customdata: nodes, hoverinfo: "none", marker: { line: { width: 0 }, ...marker, size } });
}

// Returns the points of an edge's line, and a gap. It wraps round a flat torus, and follows a ball's surface.
function strokeOf(view, source, target) {
  const start = pointOf(view, source), end = pointOf(view, target), step = plus(end, start, -1);
  if (view.periods) {
    const short = step.map((gap, axis) => gap - view.periods[axis] * Math.round(gap / view.periods[axis]));
    const isMain = data.component[source] === data.main_component;
    if (isMain && short.some((gap, axis) => gap !== step[axis])) return [start, plus(start, short, 0.5), null, plus(end, short, -0.5), end, null];
  }
  const isOnBall = view.radius && [start, end].every((point) => Math.abs(Math.hypot(...point) / view.radius - 1) < 0.01);
  const steps = isOnBall ? Math.ceil((ARC_STEPS * Math.hypot(...step)) / (2 * view.radius)) : 1;
  const between = Array.from({ length: Math.max(steps - 1, 0) }, (_, at) => sized(plus(start, step, (at + 1) / steps), view.radius));
  return [start, ...between, end, null];
}

function linesOf(view, pairs, color, width) {
  const points = pairs.flatMap(([source, target]) => strokeOf(view, source, target));
  return traceOf(view, points, { mode: "lines", line: { color, width: isSolid(view) ? 2 * width : width } });
}

function pairsAmong(isShown, sources, targets) {
  return Array.from(sources, (source, pair) => [source, targets[pair]]).filter(([source]) => isShown(source));
}

// A body hides the far side of a closed surface, without which a sphere looks like a disc.
function bodyOf({ body: [x, y, z] }) {
  const colorscale = [[0, "#f8fafc"], [1, "#f8fafc"]], still = { highlight: false };
  const lighting = { ambient: 0.86, diffuse: 0.18, specular: 0, fresnel: 0 }, contours = { x: still, y: still, z: still };
  return { type: "surface", x, y, z, colorscale, lighting, contours, showscale: false, hoverinfo: "skip" };
}

function nodesInSight({ view, nodes, sight }) {
  if (isSolid(view)) return nodes;
  return nodes.filter((node) => sight.every(([low, high], axis) => low <= view.points[axis][node] && view.points[axis][node] <= high));
}

// Dots cover about the same share of the map at any zoom.
const dotSize = (state) => Math.round(Math.min(Math.max(INK_PIXELS / Math.sqrt(nodesInSight(state).length), SMALLEST_DOT), LARGEST_DOT));

function backdrop({ view, nodes, isShown, colouring, picked, layers, isDimmed, size }) {
  const drawn = hasWebGL ? nodes : thinned(nodes, MOST_SVG_NODES);
  const isColoured = (node) => !Number.isNaN(shadeOf(colouring, node, picked)), coloured = drawn.filter(isColoured);
  const colorscale = stopsOf(colouring).map((colour, at, stops) => [at / (stops.length - 1), colour]);
  const traces = view.body ? [bodyOf(view)] : [];
  // In a cloud of dots, those in front would hide a chosen node or category.
  const faint = isSolid(view) && !view.body ? { size: 1, opacity: 0.35 } : {}, behindChosen = isDimmed ? faint : {};
  if (layers.edges && !isDimmed) {
    const pairs = thinned(pairsAmong(isShown, data.edges.sources, data.edges.targets), MOST_EDGES_DRAWN);
    traces.push(linesOf(view, pairs, pairs.length < MOST_EDGES_DRAWN / 5 ? PALE : "#e2e8f0", 0.6));
  }
  traces.push(
    marksOf(view, drawn.filter((node) => !isColoured(node)), { size, color: PALE, ...(picked === null ? behindChosen : faint) }),
    marksOf(view, coloured, { size, color: coloured.map((node) => shadeOf(colouring, node, picked)), colorscale, cmin: 0, cmax: 1, ...behindChosen }),
  );
  if (layers.surprises && !isDimmed) traces.push(linesOf(view, pairsAmong(isShown, ...data.surprises), RED, 1.2));
  if (layers.anchors && data.anchoring) {
    const { trusted, contradicted } = data.anchoring, shown = (anchors) => Array.from(anchors).filter(isShown);
    traces.push(
      marksOf(view, shown(trusted), { size: size + 2, color: INK, symbol: "diamond-open", line: { width: 1 }, ...behindChosen }),
      marksOf(view, shown(contradicted), { size: isSolid(view) ? 6 : 12, color: RED, symbol: "x" }),
    );
  }
  return traces;
}

// Returns the points of the circles that show how far off a node may be: one, or three for a ball in space.
function circlesAround(view, node) {
  const centre = pointOf(view, node), length = data.anchoring.radii[node];
  let [middle, radius, planes] = [centre, length, [[[1, 0, 0], [0, 1, 0]]]];
  if (view.radius) {
    const east = sized(cross([1e-9, 0, 1], centre), 1), angle = Math.min(length / view.radius, Math.PI);
    [middle, radius, planes] = [scaled(centre, Math.cos(angle)), view.radius * Math.sin(angle), [[east, sized(cross(centre, east), 1)]]];
  } else if (isSolid(view)) planes.push([[1, 0, 0], [0, 0, 1]], [[0, 1, 0], [0, 0, 1]]);
  return planes.flatMap(([first, second]) => {
    const angles = Array.from({ length: CIRCLE_STEPS + 1 }, (_, step) => (2 * Math.PI * step) / CIRCLE_STEPS);
    return [...angles.map((angle) => plus(plus(middle, first, radius * Math.cos(angle)), second, radius * Math.sin(angle))), null];
  });
}

function highlights(view, { node, joined, outside, nearest }) {
  const ends = [...joined.map((other) => other.node), ...outside];
  const traces = [
    linesOf(view, ends.map((end) => [node, end]), isSolid(view) ? "#475569" : "#47556980", 0.8),
    marksOf(view, nearest.map((other) => other.node), { size: 16, color: PINK, symbol: "circle-open", line: { width: 2, color: PINK } }),
    marksOf(view, [node], { size: 15, color: PINK }),
  ];
  if (view.is_to_scale && data.anchoring.radii[node] > 0 && data.anchoring.is_fixed[node]) {
    traces.push(traceOf(view, circlesAround(view, node), { mode: "lines", line: { color: PINK, width: 2, dash: "dot" } }));
  }
  return traces;
}

// The chosen node is named, and so are all in sight once they are few.
function labelsOf(state) {
  const { view, chosen } = state, inSight = nodesInSight(state);
  const named = new Set([...(inSight.length <= MOST_LABELS ? inSight : []), ...(chosen ? [chosen.node] : [])]);
  return Array.from(named, (node) => {
    const letters = Array.from(nameOf(node)), text = letters.slice(0, LONGEST_LABEL).join("") + (letters.length > LONGEST_LABEL ? "…" : "");
    const place = Object.fromEntries(pointOf(view, node).map((value, axis) => [AXES[axis], value]));
    return { ...place, text: escaped(text), showarrow: false, yshift: 15, bgcolor: "#ffffffcc", font: { size: node === chosen?.node ? 14 : 11 } };
  });
}

function layoutOf(state) {
  const { view, box, sight } = state, annotations = labelsOf(state);
  const axis = (number, range) => ({
    range: [...range], visible: Boolean(view.axes), title: { text: escaped(view.axes?.[number] ?? "") },
    zeroline: false, showspikes: false, gridcolor: "#f1f5f9",
  });
  const shared = { showlegend: false, hovermode: "closest", font: { family: "system-ui, sans-serif", color: INK, size: 11 } };
  if (!isSolid(view)) {
    const xaxis = axis(0, sight[0]), yaxis = { ...axis(1, sight[1]), scaleanchor: "x" };
    return { ...shared, margin: { l: 56, r: 4, t: 4, b: 40 }, dragmode: "pan", xaxis, yaxis, annotations };
  }
  const widths = widthsOf(box), aspectratio = asPoint(scaled(widths, 1 / Math.max(...widths)));
  const [xaxis, yaxis, zaxis] = box.map((range, number) => ({ ...axis(number, range), gridcolor: "#e2e8f0" }));
  const scene = { xaxis, yaxis, zaxis, aspectmode: "manual", aspectratio, camera: sight, dragmode: "orbit", annotations };
  return { ...shared, margin: { l: 0, r: 0, t: 0, b: 0 }, scene };
}

// Returns the sight as the user has left it.
function sightNow() {
  const { scene, xaxis, yaxis } = plot.layout;
  return scene ? scene.camera : [xaxis.range, yaxis.range];
}

function drawMap(state, traces) {
  // By default plotly draws four pixels for one, which is slow without a graphics card.
  const plotGlPixelRatio = Math.min(Math.max(devicePixelRatio, 1), 2);
  const config = { displayModeBar: false, scrollZoom: true, responsive: true, doubleClick: false, showTips: false, plotGlPixelRatio };
  return Plotly.react(plot, traces.filter((trace) => trace.x.length), layoutOf(state), config);
}
