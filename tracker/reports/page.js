// Draws `charts` into the page's chart boxes, and again when the theme changes.
function draw() {
  const theme = getComputedStyle(document.documentElement);
  const colour = (name) => theme.getPropertyValue(name).trim();
  const themed = (key, value) =>
    /color$|^1$/.test(key) && typeof value === "string" && /^var\(--(c\d|tint\d|heat-\w+|card|ink|muted|rule|axis)\)$/.test(value)
      ? colour(value.slice(4, -1))
      : value;
  const touch = matchMedia("(pointer: coarse)").matches;
  document.querySelectorAll(".chart").forEach((box, i) => {
    const { data, layout } = JSON.parse(JSON.stringify(charts[i]), themed);
    const frame = {
      paper_bgcolor: colour("--card"),
      plot_bgcolor: colour("--card"),
      font: { family: theme.fontFamily, size: 12, color: colour("--muted") },
      margin: { l: 8, r: 12, t: layout.annotations?.length ? 36 : 10, b: 8 },
      legend: { orientation: "h", x: 0, yref: "container", y: 0, yanchor: "bottom", traceorder: "normal" },
      hoverlabel: { bgcolor: colour("--card"), bordercolor: colour("--axis"), font: { color: colour("--ink") }, namelength: -1, align: "left" },
      bargap: 0.2,
      dragmode: touch ? false : "zoom", // a finger scrolls the page
    };
    Plotly.react(box, data, { ...frame, ...layout }, { responsive: true, displayModeBar: false });
  });
}
draw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
