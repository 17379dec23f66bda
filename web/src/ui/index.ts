// Editor, Chart and Diff are large, so pages import them from their own files.
export { Confirm } from "./Confirm";
export { CodeBlock, CopyButton } from "./Copy";
export { type Column, DataTable } from "./DataTable";
export { useFilters } from "./filters";
export { Count, formatAgo, formatBytes, formatCompact, formatCount, formatDuration, formatTime, Time } from "./format";
export { type Kind, KindIcon, KindName, kinds } from "./Kind";
export { Facts, NotFound, Page, Panel } from "./Page";
export { Empty, Failure, Loading, LoadMore, Query } from "./Query";
export { Sparkline } from "./Sparkline";
export { Notice, StatusBadge, Tag } from "./Status";
export { colorOf, type Tone } from "./tone";
export { JsonView, Value } from "./Value";
