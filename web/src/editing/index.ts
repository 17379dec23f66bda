export { Box, EditDiff, Effects, Mistakes, Refusal, Warming } from "./ChangeParts";
export { CheckIn } from "./CheckIn";
export { DeleteDefinition } from "./DeleteDefinition";
export { DraftBadges, StaleNotice, UndoButtons } from "./DraftBar";
export {
  type Change,
  type ChangeSummary,
  type Definition,
  type Edit,
  type EditableKind,
  type Field,
  flatten,
  type Outline,
  useDefinitions,
  useMayEdit,
} from "./definitions";
export { EventForm } from "./EventForm";
export { AddButton, ExpressionInput, ExpressionMap } from "./ExpressionInput";
export { quoteName } from "./expression";
export { Deleted, History } from "./History";
export { type Bound, errorAt, FieldPicker, FlagField, KeyField, ListField, SelectField, TextField } from "./inputs";
export { MoreActions } from "./MoreActions";
export { announce, isOpen, PendingChanges } from "./outcome";
export { reopen } from "./reopen";
export { Usages } from "./Usages";
export { describe, type Mistake } from "./useCheck";
export { type Draft, readCached, type Sheet, useDraft } from "./useDraft";
export { type Writer, type Written, write } from "./write";
export { YamlTab } from "./YamlTab";
export { type Data, type Path, pathOf, type Reader, read, startsWith } from "./yaml";
