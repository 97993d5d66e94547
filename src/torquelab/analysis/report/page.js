// Draws each plot when it comes into view, and keeps the plots over time on one axis.
const report = JSON.parse(document.getElementById("data").textContent);
const decoded = new Map();
const overTime = [];
let span = null;

function column(key) {
  if (!decoded.has(key)) {
    const [bytes, text] = report.columns[key];
    const letters = atob(text), data = new Uint8Array(letters.length);
    for (let i = 0; i < letters.length; ++i) data[i] = letters.charCodeAt(i);
    decoded.set(key, new (bytes === 8 ? Float64Array : Float32Array)(data.buffer));
  }
  return decoded.get(key);
}

// Plotly scales an axis to all of the data, so a peak outside the span would still flatten it.
function rangeWithin(plot) {
  let low = Infinity, high = -Infinity;
  for (const line of plot.data) {
    if (line.yaxis || line.visible === "legendonly") continue;
    for (let i = 0; i < line.y.length; ++i) {
      const y = plot.layout.yaxis.type === "log" ? Math.log10(line.y[i]) : line.y[i];
      if (line.x[i] >= span[0] && line.x[i] <= span[1] && Number.isFinite(y)) {
        low = Math.min(low, y);
        high = Math.max(high, y);
      }
    }
  }
  const margin = 0.06 * (high - low) || 1e-9;
  return low <= high && !plot.layout.yaxis.tickvals ? [low - margin, high + margin] : null;
}

function show(plot) {
  const range = span && rangeWithin(plot);
  const y = range ? { "yaxis.range": range } : { "yaxis.autorange": true };
  plot.isFollowing = true;
  return Plotly.relayout(plot, { "xaxis.range": [...(span || report.span)], ...y })
    .then(() => (plot.isFollowing = false));
}

function follow(plot, change) {
  const keys = Object.keys(change);
  if (plot.isFollowing || !keys.some((key) => key.startsWith("xaxis"))) return;
  const isZoom = "xaxis.range[0]" in change;
  span = isZoom ? [...plot.layout.xaxis.range] : null;
  const hasOwnHeight = isZoom && "yaxis.range[0]" in change;
  for (const each of overTime) if (each !== plot || !hasOwnHeight) show(each);
}

async function draw(plot) {
  const { data, layout, isOverTime } = report.plots[plot.dataset.number];
  for (const line of data)
    for (const axis of "xyz") if (typeof line[axis] === "string") line[axis] = column(line[axis]);
  if (isOverTime) {
    data.push(...report.events);
    layout.xaxis.range = [...report.span];
  }
  const config = {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["zoom2d", "pan2d", "autoScale2d", "toImage"]],
  };
  await Plotly.newPlot(plot, data, { ...layout, template: { layout: report.style } }, config);
  if (isOverTime) {
    overTime.push(plot);
    if (span) await show(plot);
    plot.on("plotly_relayout", (change) => follow(plot, change));
    plot.on("plotly_restyle", () => span && show(plot));
  }
  plot.classList.add("drawn");
}

const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    draw(target);
  }
}, { rootMargin: "100px" });
for (const section of document.querySelectorAll("details")) {
  const watch = () => section.querySelectorAll(".plot:not(.js-plotly-plot)")
    .forEach((plot) => section.open && watcher.observe(plot));
  section.addEventListener("toggle", watch);
  watch();
}
