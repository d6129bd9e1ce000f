// What part of a view is seen: the ranges of a flat one, or the camera of a solid one. Each move returns a new sight.

const ZOOM_STEP = 1.4, PAN_SHARE = 0.15, TURN_RADIANS = Math.PI / 12, MARGIN_SHARE = 0.04;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
// From here plotly's camera sees all of a ball of diameter 1.
const EYE_DISTANCE = 1.45;
// A node that is searched for is shown with this many times the reach of its nearest.
const SURROUNDINGS = 5;

const plus = (first, second, times = 1) => first.map((value, axis) => value + times * second[axis]);
const scaled = (vector, factor) => vector.map((value) => value * factor);
const sized = (vector, length) => scaled(vector, length / (Math.hypot(...vector) || 1));
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const asPoint = ([x, y, z]) => ({ x, y, z });
const asVector = ({ x, y, z }) => [x, y, z];

const isSolid = (view) => view.points.length === 3;
const pointOf = (view, node) => view.points.map((axis) => axis[node]);

// Returns the least and the greatest value on each axis, with a margin.
function boxOf(view, nodes) {
  const ends = view.points.map((axis) =>
    nodes.reduce(([low, high], node) => [Math.min(low, axis[node]), Math.max(high, axis[node])], [Infinity, -Infinity]),
  );
  const margin = MARGIN_SHARE * (Math.max(...ends.map(([low, high]) => high - low)) || 1);
  return ends.map(([low, high]) => [low - margin, high + margin]);
}

const widthsOf = (box) => box.map(([low, high]) => high - low);
const middleOf = (box) => box.map(([low, high]) => (low + high) / 2);

function cameraAt(eye, up = [0, 0, 1], center = [0, 0, 0]) {
  return { eye: asPoint(eye), up: asPoint(up), center: asPoint(center) };
}

function wholeSight(view, box) {
  // Axes and the corners of their box need more room than a round body.
  return isSolid(view) ? cameraAt(sized([0.5, -1, 0.9], EYE_DISTANCE * (view.body ? 1 : view.axes ? 1.5 : 1.15))) : box;
}

function zoomed(sight, factor) {
  if (!sight.eye) return sight.map((ends) => ends.map((end) => middleOf([ends])[0] * (1 - 1 / factor) + end / factor));
  const center = asVector(sight.center);
  return { ...sight, eye: asPoint(plus(center, plus(asVector(sight.eye), center, -1), 1 / factor)) };
}

function moved(sight, steps) {
  if (!sight.eye) return sight.map((ends, axis) => ends.map((end) => end + steps[axis] * PAN_SHARE * (ends[1] - ends[0])));
  const center = asVector(sight.center), back = plus(asVector(sight.eye), center, -1), distance = Math.hypot(...back);
  const right = sized(cross(asVector(sight.up), back), distance), up = sized(cross(back, right), distance);
  const turned = plus(scaled(back, Math.cos(TURN_RADIANS)), plus(scaled(right, steps[0]), up, steps[1]), Math.sin(TURN_RADIANS));
  return cameraAt(plus(center, turned), sized(cross(turned, right), 1), center);
}

// Returns the sight after a key was pressed, or undefined if the key means nothing.
function sightAfter(key, sight, whole) {
  if (key in ARROWS) return moved(sight, ARROWS[key]);
  if (key === "+" || key === "=") return zoomed(sight, ZOOM_STEP);
  if (key === "-") return zoomed(sight, 1 / ZOOM_STEP);
  return key === "Home" ? whole : undefined;
}

// A doughnut is seen from above or below, and its inside through the hole.
function wayToLookAt(view, box, point) {
  if (!view.body || view.radius) return plus(point, view.body ? [0, 0, 0] : middleOf(box), -1);
  const girthAt = (row) => Math.hypot(view.body[0][row][0], view.body[1][row][0]), rows = view.body[0].length;
  const [x, y, z] = point, outwards = Math.hypot(x, y) - (girthAt(0) + girthAt(rows >> 1)) / 2;
  const lift = (z < 0 ? -1 : 1) * Math.max(Math.abs(z), outwards < 0 ? -outwards : outwards / 2);
  return [...sized([x, y], outwards), lift];
}

function sightOfNode(view, box, { node, nearest, joined }) {
  const point = pointOf(view, node);
  if (isSolid(view)) {
    const offVertical = [1e-6, 0, 0], distance = Math.hypot(...asVector(wholeSight(view, box).eye));
    return cameraAt(sized(plus(wayToLookAt(view, box, point), offVertical), distance));
  }
  const near = (nearest.length ? nearest : joined).map((other) => Math.hypot(...plus(pointOf(view, other.node), point, -1)));
  const widest = Math.max(...widthsOf(box)) / 2;
  const reach = SURROUNDINGS * near.sort((first, second) => first - second)[near.length >> 1] || widest / SURROUNDINGS;
  return reach < widest ? point.map((value) => [value - reach, value + reach]) : box;
}
