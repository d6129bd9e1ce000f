// The map's data, and questions about it. `NodeMap` in node_map.py describes the fields.

const byId = (id) => document.getElementById(id);

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

const data = JSON.parse(byId("map-data").textContent, (_, value) =>
  value?.array ? new window[value.array](bytesOf(value.bytes).buffer) : value,
);
const everyNode = data.ids.map((_, node) => node);
const isSample = data.ids.length < data.node_count;

const nameOf = (node) => data.names?.[node] || data.ids[node];
const idBesideName = (node) => (nameOf(node) === data.ids[node] ? "" : data.ids[node]);
const grouped = (count) => count.toLocaleString("en");

function rounded(value, digits = 3) {
  if (!Number.isFinite(value)) return "not known";
  const size = Math.abs(value);
  if (size >= 1e15 || (size && size < 1e-4)) return value.toExponential(2);
  return size >= 10 ** digits ? grouped(Math.round(value)) : String(Number(value.toPrecision(digits)));
}

const inUnit = (length) => rounded(length) + data.suffix;

// Returns the other end and the distance of each pair that starts at a node or, `eitherWay`, ends there.
function partnersOf(node, { sources, targets, distances }, eitherWay) {
  const found = [];
  for (let pair = 0; pair < sources.length; pair++) {
    if (sources[pair] === node) found.push({ node: targets[pair], distance: distances[pair] });
    else if (eitherWay && targets[pair] === node) found.push({ node: sources[pair], distance: distances[pair] });
  }
  return found.sort((first, second) => first.distance - second.distance);
}

function surroundingsOf(node) {
  const [starts, farEnds] = data.edges_leaving;
  return {
    node,
    joined: partnersOf(node, data.edges, true),
    outside: Array.from(farEnds.filter((_, edge) => starts[edge] === node)),
    nearest: partnersOf(node, data.nearest, false),
  };
}

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
let foldedTexts;

// Returns the nodes whose name or id holds the text, whatever its case and accents: equal, then starting so, then others.
function search(text) {
  foldedTexts ??= everyNode.map((node) => [folded(nameOf(node)), folded(data.ids[node])]);
  const wanted = folded(text), [equal, starting, holding] = [[], [], []];
  foldedTexts.forEach((texts, node) => {
    if (texts.includes(wanted)) equal.push(node);
    else if (texts.some((each) => each.startsWith(wanted))) starting.push(node);
    else if (texts.some((each) => each.includes(wanted))) holding.push(node);
  });
  return { nodes: [...equal, ...starting, ...holding], isExact: equal.length > 0 };
}

// Strings among the children become text nodes, so users' text is never read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
