import { ActionIcon, Tooltip } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { Check, Copy } from "lucide-react";
import type { ReactNode } from "react";
import classes from "./code.module.css";

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const { copy, copied, error } = useClipboard();
  return (
    <Tooltip label={error ? "The browser refused: select the text and copy it" : copied ? "Copied" : label}>
      <ActionIcon aria-label={label} size="sm" c={copied ? "var(--good)" : "dimmed"} onClick={() => copy(text)}>
        {copied ? <Check size={14} /> : <Copy size={14} />}
      </ActionIcon>
    </Tooltip>
  );
}

/** Text as it is, such as a command, with a button that copies it. Children are the same text, coloured. */
export function CodeBlock({ text, children }: { text: string; children?: ReactNode }) {
  return (
    <div className={classes.block}>
      <pre className="mono">{children ?? text}</pre>
      <CopyButton text={text} />
    </div>
  );
}
