// The text beside the map: a node's facts, the tip under the pointer, and the results of a search.

const MOST_MATCHES = 8, MOST_EDGES_LISTED = 100;
const TIP_OFFSET = 14;

function nodeList(entries, choose) {
  const item = ({ node, beside }) =>
    element("button", { type: "button", onclick: () => choose(node) }, element("bdi", {}, nameOf(node)), element("small", {}, beside));
  return entries.map((entry) => element("li", {}, item(entry)));
}

function placeInWords(node) {
  const { columns, coordinates, trusted, contradicted } = data.anchoring;
  if (Number.isNaN(coordinates[0][node])) return ["No anchor is in its component."];
  const position = columns.map((column, axis) => `${column} ${Number(coordinates[axis][node].toPrecision(7))}`).join(", ");
  if (trusted.includes(node)) return [position, "An anchor."];
  return contradicted.includes(node) ? [position, "The graph contradicts its given position."] : [position];
}

function factsOf(node, colourings) {
  const lines = colourings.flatMap((each) => (valueInWords(each, node) ? [`${each.title}: ${valueInWords(each, node)}`] : []));
  return [...(idBesideName(node) ? [`Id: ${data.ids[node]}`] : []), ...(data.anchoring ? placeInWords(node) : []), ...lines];
}

function showNode(chosen, choose) {
  const panel = byId("map-node");
  if (!chosen) return panel.replaceChildren(element("p", {}, "Click a node, or find one, to see its edges and its nearest."));
  const { node, joined, outside, nearest } = chosen, degree = data.degrees[node];
  const list = (id, others) =>
    element("ul", { id }, ...nodeList(others.map((other) => ({ node: other.node, beside: inUnit(other.distance) })), choose));
  const remarks = [
    [joined.length - MOST_EDGES_LISTED, "longer, drawn but not listed"],
    [outside.length, "to nodes outside the sample"],
    [degree - joined.length - outside.length, "not on this page"],
  ].filter(([count]) => count > 0);
  const nearestTitle = isSample ? "Nearest in the sample" : "Nearest";
  panel.replaceChildren(
    element("h3", { tabIndex: -1 }, element("bdi", {}, nameOf(node))),
    ...factsOf(node, data.colourings).map((fact) => element("p", {}, fact)),
    ...(nearest.length ? [element("h4", {}, element("span", { style: `color: ${PINK}` }, "◯ "), nearestTitle), list("map-nearest", nearest)] : []),
    element("h4", {}, `${grouped(degree)} ${degree === 1 ? "edge" : "edges"}`),
    element("small", { id: "map-unlisted" }, remarks.map(([count, remark]) => `${grouped(count)} ${remark}.`).join(" ")),
    list("map-joined", joined.slice(0, MOST_EDGES_LISTED)),
  );
}

function showTip(node, colouring, [x, y]) {
  const tip = byId("map-tip"), { clientWidth, clientHeight } = byId("map-frame");
  tip.replaceChildren(element("bdi", {}, nameOf(node)), ...factsOf(node, [colouring]).map((fact) => element("small", {}, fact)));
  const across = 2 * x < clientWidth ? `left: ${x + TIP_OFFSET}px` : `right: ${clientWidth - x + TIP_OFFSET}px`;
  const down = 2 * y < clientHeight ? `top: ${y + TIP_OFFSET}px` : `bottom: ${clientHeight - y + TIP_OFFSET}px`;
  Object.assign(tip, { style: `${across}; ${down}`, hidden: false });
}

function foundInWords({ nodes, isExact }) {
  const count = nodes.length ? `${grouped(nodes.length)} found` : "None found";
  if (!isSample) return nodes.length ? `${count}.` : "No node of the graph has this in its name or id.";
  const sample = `${count} in this sample of ${grouped(data.ids.length)} of the ${grouped(data.node_count)} nodes.`;
  return isExact ? sample : `${sample} The node may be in the graph all the same: make the page again with --focus (focus=).`;
}

function showMatches(text, choose) {
  byId("map-results").hidden = !text.trim();
  const found = text.trim() ? search(text) : { nodes: [] };
  const entries = found.nodes.slice(0, MOST_MATCHES).map((node) => ({ node, beside: idBesideName(node) }));
  byId("map-matches").replaceChildren(...nodeList(entries, choose));
  byId("map-found").textContent = foundInWords(found);
}
