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
body { font: 15px/1.5 system-ui, sans-serif; background: var(--page); color: var(--ink); max-width: 66rem;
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
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); gap: 0 2.5rem; }
table { width: 100%; border-spacing: 0 2px; font-variant-numeric: tabular-nums; }
td { padding: 0 .6rem 0 0; white-space: nowrap; max-width: 14rem; overflow: hidden; text-overflow: ellipsis; }
td + td { text-align: right; } td:last-child { width: 100%; max-width: none; }
td div { height: .8rem; min-width: 2px; background: var(--note); border-radius: 2px; }
pre { overflow-x: auto; font-size: 13px; }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(9.5rem, 1fr)); gap: .7rem; }
figure { margin: 0; background: var(--card); border: 2px solid var(--tone, var(--line)); border-radius: 6px; overflow: hidden; }
figure > :first-child { display: block; width: 100%; height: 7rem; object-fit: contain; }
svg rect { fill: none; stroke: var(--tone); stroke-width: 2.5px; vector-effect: non-scaling-stroke; } .mask { opacity: .6; }
figcaption { font-size: 12px; line-height: 1.35; padding: .3rem .5rem; }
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
