// Editor, Chart and Diff are large, so pages import them from their own files.
export { Confirm } from "./Confirm";
export { CodeBlock, CopyButton } from "./Copy";
export { type Column, DataTable } from "./DataTable";
export { type Figure, Figures } from "./Figures";
export { PickFilter, SearchFilter, TextFilter, TimeFilters } from "./Filter";
export { useFilters } from "./filters";
export {
  Count,
  countOf,
  formatAgo,
  formatBytes,
  formatCompact,
  formatCount,
  formatDuration,
  formatRate,
  formatTime,
  Time,
} from "./format";
export { type Kind, KindIcon, KindName, kinds } from "./Kind";
export { Facts, NotFound, Page, Panel } from "./Page";
export { paths } from "./paths";
export { Empty, Failure, Loading, LoadMore, Query } from "./Query";
export { Sparkline } from "./Sparkline";
export { Notice, StatusBadge, Tag } from "./Status";
export { Switcher } from "./Switcher";
export { colorOf, type Tone, toneStyle } from "./tone";
export { JsonView, Value } from "./Value";
