// The style and the script of the HTML report. Neither ever holds a user's text.
#pragma once

#include <string_view>

namespace dsverify::report {

inline constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b1f24; --dim: #59636e; --line: #d8dee4;
  --ok: #1a7f37; --error: #cf222e; --unverified: #8250df; --warning: #9a6700; --note: #0969da; --sound: #b4e2c0; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --card: #161b22; --ink: #e6edf3; --dim: #9198a1; --line: #30363d;
    --ok: #3fb950; --error: #ff7b72; --unverified: #bc8cff; --warning: #d29922; --note: #58a6ff; --sound: #1f4d2e; }
}
body { font: 15px/1.5 system-ui, sans-serif; background: var(--page); color: var(--ink); max-width: 76rem;
  margin: 0 auto; padding: 1.5rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin: 0; } h2 { font-size: 1.05rem; margin: 1.5rem 0 .5rem; } p { margin: 0; }
small, .dim { color: var(--dim); font-weight: 400; }
[hidden] { display: none !important; }
.ok { --tone: var(--ok); } .error, .damaged { --tone: var(--error); } .unverified { --tone: var(--unverified); }
.warning { --tone: var(--warning); } .note { --tone: var(--note); }
b { color: var(--tone); }
article { background: var(--card); border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 6px;
  padding: .6rem .9rem; margin: .5rem 0; }
input, select { font: inherit; padding: .2rem .5rem; }
.map { display: flex; gap: 1px; height: 1.4rem; margin: .5rem 0 .2rem; }
.map i { flex: 1; } small i { display: inline-block; width: .8em; height: .8em; margin: 0 .3em 0 .8em; }
.sound { background: var(--sound); } .spot { background: var(--warning); } .run { background: var(--error); }
.absent { background: repeating-linear-gradient(45deg, var(--dim) 0 1px, transparent 1px 4px); }
table { border-spacing: 0 2px; font-variant-numeric: tabular-nums; }
td, th { padding: 0 .6rem 0 0; white-space: nowrap; max-width: 20rem; overflow: hidden; text-overflow: ellipsis; }
th { text-align: left; position: sticky; top: 0; background: var(--page); line-height: 1.25; }
td:nth-child(even) { text-align: right; padding-left: 1rem; } td + td:nth-child(odd) { width: 13rem; padding-right: 1.5rem; }
td div { height: .8rem; background: var(--note); border-radius: 2px; }
.classes { max-height: 28rem; overflow: auto; }
td i, .chip i { display: inline-block; width: .75em; height: .75em; border-radius: 2px; margin-right: .35em; }
pre { overflow-x: auto; font-size: 13px; background: var(--card); border: 1px solid var(--line); border-radius: 6px; padding: .6rem .9rem; }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr)); gap: .7rem; margin-top: .5rem; }
.pairs { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr)); gap: .7rem 1.5rem; }
.pair { display: grid; grid-template-columns: 1fr 1fr; grid-template-rows: auto 1fr; gap: .2rem .3rem; }
h3 { grid-column: span 2; font-size: .85rem; margin: 0; }
figure { margin: 0; background: var(--card); border: 2px solid var(--tone, var(--line)); border-radius: 6px; overflow: hidden; }
figure > :first-child { display: block; width: 100%; max-height: 13rem; min-height: 2.5rem; } figure > .absent { height: 9rem; }
.partners { display: flex; gap: 2px; justify-content: center; margin-top: 2px; } .partners img { min-width: 0; max-height: 6rem; object-fit: contain; }
svg rect, svg path { fill: none; stroke: currentColor; stroke-width: 1.5px; vector-effect: non-scaling-stroke; stroke-linejoin: round; }
svg .polygon { fill: currentColor; fill-opacity: .3; } svg .mask { fill: currentColor; stroke: none; opacity: .55; shape-rendering: crispEdges; }
svg .points { stroke-width: 5px; stroke-linecap: round; } svg .bad { stroke: var(--tone); stroke-width: 3px; stroke-dasharray: 6 3; }
svg text { font-weight: 600; stroke: #000c; stroke-width: .25em; stroke-linejoin: round; paint-order: stroke; }
#labels:not(:checked) ~ .gallery .labels { display: none; }
figcaption { font-size: 12px; line-height: 1.35; padding: .3rem .5rem; }
q { display: block; font-size: 14px; } .chip { font-weight: 600; margin-right: .4em; }
)css";

inline constexpr std::string_view kScript = R"js(
const [words, severity] = document.querySelectorAll("input, select");
words.oninput = severity.onchange = () => {
  for (const finding of document.querySelectorAll("article, li")) {
    finding.hidden = !finding.className.startsWith(severity.value) ||
      !finding.textContent.toLowerCase().includes(words.value.toLowerCase());
  }
  for (const list of document.querySelectorAll("details")) list.open = words.value !== "";
};
)js";

}  // namespace dsverify::report
