import { ActionIcon, Button, Input } from "@mantine/core";
import { Plus, X } from "lucide-react";
import { useMemo } from "react";
import { useApi } from "@/api";
import { Editor, type Mark } from "@/ui/Editor";
import type { Field } from "./definitions";
import classes from "./editing.module.css";
import { completions, highlighting } from "./expression";
import { type Bound, errorAt, KeyField, store } from "./inputs";
import { describe } from "./useCheck";
import { startsWith } from "./yaml";

interface Props extends Bound {
  /** Those in scope, from the draft's outline. */
  fields: readonly Field[];
  /** Also offers `sum` and the like. */
  aggregates?: boolean;
}

export function ExpressionInput({ fields, aggregates = false, ...bound }: Props) {
  const { draft, path, label, hideLabel, description, placeholder, style } = bound;
  const language = useApi("getLanguage", {}, { staleTime: Infinity }).data;
  const colours = useMemo(() => highlighting(language?.keywords ?? []), [language]);
  const place = JSON.stringify(path);
  const marks = useMemo(
    () =>
      draft.mistakes
        .filter((mistake) => !mistake.onKey && startsWith(mistake.path, JSON.parse(place)))
        .map((mistake): Mark => ({ message: describe(mistake), ...(mistake.within ?? { from: 0, to: Infinity }) })),
    [draft.mistakes, place],
  );
  const value = draft.text(path);
  const error = errorAt(draft, path);
  return (
    <Input.Wrapper label={hideLabel ? undefined : label} labelElement="div" style={style} size={bound.size}>
      <div className={classes.expression} data-error={error && value ? true : undefined}>
        <Editor
          language="line"
          {...{ label, value, marks, placeholder }}
          extensions={colours}
          complete={completions(fields, language, aggregates)}
          names={fields.map(({ name }) => name).join("\n")}
          onChange={draft.readOnly ? undefined : (text) => store(bound, text)}
        />
      </div>
      {error && <Input.Error mt={5}>{error}</Input.Error>}
      {description && <Input.Description mt={5}>{description}</Input.Description>}
    </Input.Wrapper>
  );
}

interface MapProps extends Props {
  /** What one entry is, such as "variable". Its inputs are "Name of variable 1" and "Value of variable 1". */
  noun?: string;
  /** Each entry can read those before it, as in `let`. */
  sequential?: boolean;
}

/** A map of `{Name: EXPR}`. */
export function ExpressionMap({ noun = "field", sequential, fields, aggregates, ...bound }: MapProps) {
  const { draft, path, label, hideLabel, description, placeholder, keep } = bound;
  const names = draft.keys(path);
  return (
    <Input.Wrapper
      label={hideLabel ? undefined : label}
      labelElement="div"
      description={description}
      role="group"
      aria-label={label}
    >
      <div className={classes.entries}>
        {names.map((name, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the name changes as it is typed.
          <div key={index} className={classes.entry}>
            <KeyField
              draft={draft}
              path={[...path, name]}
              size={bound.size}
              label={`Name of ${noun} ${index + 1}`}
              placeholder="Name"
            />
            <ExpressionInput
              {...{ draft, aggregates, placeholder }}
              path={[...path, name]}
              label={`Value of ${noun} ${index + 1}`}
              hideLabel
              keep
              fields={sequential ? [...fields, ...names.slice(0, index).map((name) => ({ name, type: "" }))] : fields}
            />
            {!draft.readOnly && (
              <ActionIcon
                mt={4}
                aria-label={`Remove ${noun} ${index + 1}`}
                onClick={() => draft.remove([...path, name], { prune: !keep })}
              >
                <X size={14} />
              </ActionIcon>
            )}
          </div>
        ))}
        {!draft.readOnly && (
          <AddButton disabled={names.includes("")} onClick={() => draft.edit((w) => w.set([...path, ""], ""))}>
            Add {noun}
          </AddButton>
        )}
      </div>
    </Input.Wrapper>
  );
}

export function AddButton(props: { disabled?: boolean; onClick?: () => void; children: React.ReactNode }) {
  return (
    <Button variant="default" size="compact-sm" fz="xs" w="fit-content" leftSection={<Plus size={13} />} {...props} />
  );
}
