export const STYLE = `
body { max-width: 60rem; margin: 2.5rem auto; padding: 0 1rem; background: white; color: #1a1a1a;
  font: 16px/1.5 Charter, Georgia, "Liberation Serif", serif; overflow-wrap: break-word; }
h1, h2, h3, table, .aside, .chart a { font-family: Helvetica, Arial, sans-serif; }
h1 { font-size: 1.7rem; margin: 0; }
h2 { font-size: 1.15rem; margin: 2.4rem 0 0.6rem; break-after: avoid; }
h3 { font-size: 0.95rem; margin: 1.1rem 0 0; }
ul { margin: 0.3rem 0; padding-left: 1.2rem; }
li { margin: 0.25rem 0; }
p, ul, figcaption { max-width: 48rem; }
.aside { color: #595959; font-size: 0.875rem; margin: 0.4rem 0; }
.findings { font-size: 1.05rem; }
.findings h2 { margin-top: 1.6rem; }
.method, figcaption { font-size: 0.95rem; }
figure { margin: 1.2rem 0 2rem; break-inside: avoid; }
.two-up { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 440px), 1fr)); column-gap: 2.5rem; }
.charts { display: flex; flex-wrap: wrap; gap: 0.8rem; margin-bottom: 0.5rem; }
.chart { position: relative; max-width: 100%; }
.chart a { position: absolute; bottom: 0; right: 0; opacity: 0; background: white; font-size: 0.7rem; color: #595959; }
.chart:hover a, .chart a:focus { opacity: 1; }
.wide { overflow-x: auto; margin: 1.3rem 0; break-inside: avoid; }
table { border-collapse: collapse; border-block: 1.5px solid; font-size: 0.85rem; font-variant-numeric: tabular-nums;
  width: 100%; max-width: 48rem; }
th, td { padding: 0.25rem 0 0.25rem 1.2rem; text-align: right; white-space: nowrap; }
th:first-child { padding-left: 0; text-align: left; }
thead th { border-bottom: 1px solid; }
tbody th { font-weight: normal; }
@media print { body { margin: 0; max-width: none; } .chart a { display: none; } }
`;
