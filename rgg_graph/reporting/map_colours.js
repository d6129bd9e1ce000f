// Colours for a `Scale` or `Categories` of colourings.py, and their legend.

const INK = "#1e293b", GREY = "#94a3b8", PALE = "#cbd5e1", RED = "#c2410c", PINK = "#db2777";
// Viridis without its palest end, which is lost on white.
const RISING = ["#440154", "#443983", "#31688e", "#21918c", "#35b779", "#90d743", "#dde318"];
const SIGNED = ["#2166ac", "#67a9cf", "#c8c8c8", "#ef8a62", "#b2182b"];
// Tableau's, the strong ones first, then hues a golden angle apart. Rarer categories are pale; the legend picks them out.
const DISTINCT = [
  "#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf",
  "#393b79", "#aec7e8", "#ffbb78", "#98df8a", "#ff9896", "#c5b0d5", "#c49c94", "#637939", "#7b4173",
  ...Array.from({ length: 42 }, (_, at) => `hsl(${(at * 137.5) % 360}, 60%, ${32 + 16 * (at % 3)}%)`),
];
const MOST_CATEGORIES_LISTED = 300;

const stopsOf = (colouring) => (colouring.labels ? DISTINCT : colouring.kind === "signed" ? SIGNED : RISING);

// Returns where a node's colour lies among the stops, from 0 to 1; NaN if it is to be pale.
function shadeOf(colouring, node, picked) {
  const value = colouring.values[node], last = DISTINCT.length - 1;
  if (colouring.labels) {
    if (picked !== null) return value === picked ? (value <= last ? value / last : 0) : NaN;
    return value >= 0 && value <= last ? value / last : NaN;
  }
  const warp = colouring.kind === "log" ? (each) => Math.log(Math.max(each, colouring.low)) : (each) => each;
  const share = (warp(value) - warp(colouring.low)) / (warp(colouring.high) - warp(colouring.low) || 1);
  return Math.min(Math.max(share, 0), 1);
}

// Returns nothing if the node has no value. A user's own numbers are not rounded.
function valueInWords({ values, errors, labels, suffix, is_given }, node) {
  if (labels) return labels[values[node]];
  if (Number.isNaN(values[node])) return undefined;
  if (is_given) return String(values[node]);
  return rounded(values[node]) + (Number.isFinite(errors?.[node]) ? ` ± ${rounded(errors[node], 2)}` : "") + suffix;
}

function swatch(colour) {
  return element("i", { className: "swatch", style: `background: ${colour}` });
}

function scaleLegend(colouring) {
  const { low, high, kind, meaning, is_given } = colouring;
  const middle = kind === "log" ? Math.sqrt(low * high) : (low + high) / 2;
  const inWords = (value) => (is_given && Math.abs(value) < 1e4 ? String(Number(value.toPrecision(4))) : rounded(value));
  return [
    element("div", { className: "ramp", style: `background: linear-gradient(to right, ${stopsOf(colouring)})` }),
    element("div", { className: "ends" }, ...[low, middle, high].map((value) => element("span", {}, inWords(value)))),
    element("small", {}, meaning),
  ];
}

// `pick` hears which category is to stand out, or null for none.
function categoryLegend({ labels, values }, pick) {
  const counts = labels.map(() => 0);
  for (const value of values) if (value >= 0) counts[value]++;
  const buttons = labels.slice(0, MOST_CATEGORIES_LISTED).map((label, category) => {
    const parts = [swatch(DISTINCT[category] ?? PALE), element("bdi", {}, label), element("small", {}, grouped(counts[category]))];
    const onclick = ({ currentTarget }) => {
      const isOn = currentTarget.getAttribute("aria-pressed") !== "true";
      for (const button of buttons) button.setAttribute("aria-pressed", isOn && button === currentTarget);
      pick(isOn ? category : null);
    };
    return element("button", { type: "button", onclick }, ...parts);
  });
  const more = labels.length - buttons.length;
  return [
    element("ul", {}, ...buttons.map((button) => element("li", {}, button))),
    element("small", {}, more ? `And ${grouped(more)} more.` : labels.length ? "" : "No node has a value."),
  ];
}

function showLegend(colouring, pick) {
  const parts = colouring.labels ? categoryLegend(colouring, pick) : scaleLegend(colouring);
  byId("map-legend").replaceChildren(element("h4", {}, element("bdi", {}, colouring.title)), ...parts);
}
