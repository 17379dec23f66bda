import { Textarea, type TextareaProps, TextInput, type TextInputProps } from "@mantine/core";
import { useState } from "react";

type Props = TextInputProps & TextareaProps & { value: string };

/** An input of one line, unless its text has had several: such an input would drop the breaks at the first key. */
export function ExactText(props: Props) {
  const [several, setSeveral] = useState(false);
  if (!several && props.value.includes("\n")) setSeveral(true);
  return several ? <Textarea rows={3} {...props} /> : <TextInput autoComplete="off" {...props} />;
}
