import type { Schemas } from "@/api";
import { StatusBadge } from "@/ui";

export function StrategyState({ of: { state, shadow, message } }: { of: Schemas["Strategy"] }) {
  return (
    <span title={message}>
      <StatusBadge status={shadow && state === "running" ? "shadow" : state} />
    </span>
  );
}
