import {
  Ban,
  Check,
  CircleAlert,
  CircleDot,
  Clock,
  Copy,
  Eye,
  Info,
  KeyRound,
  type LucideIcon,
  Pause,
  Play,
  TriangleAlert,
  X,
} from "lucide-react";
import type { ReactNode } from "react";
import classes from "./marks.module.css";
import { type Tone, toneStyle } from "./tone";

const looks: [statuses: string[], tone: Tone, icon: LucideIcon][] = [
  [["accepted", "delivered", "done", "approved", "applied", "resolved", "passed", "active", "up"], "good", Check],
  [["running", "live"], "good", Play],
  [["emitted"], "strategy", CircleDot],
  [["pending", "waiting", "open", "warming", "held", "bundled", "proposed"], "info", Clock],
  [["shadow", "following"], "info", Eye],
  [["late", "behind", "missed", "retrying", "recovering", "restoring", "catchingUp"], "warn", Clock],
  [["stopped", "paused"], "warn", Pause],
  [["noKey"], "warn", KeyRound],
  [["rejected"], "bad", X],
  [["error", "failed", "failing", "unreachable"], "bad", TriangleAlert],
  [["duplicate"], "neutral", Copy],
  [["suppressed", "dismissed", "revoked", "cancelled", "disabled"], "neutral", Ban],
];

/** A short label on a tint. */
export function Tag({
  tone = "neutral",
  icon: Icon,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}) {
  return (
    <span className={classes.tag} style={toneStyle(tone)}>
      {Icon && <Icon size={12} strokeWidth={2.5} aria-hidden />}
      {children}
    </span>
  );
}

/** A status as the API spells it, with its one colour and icon. Children replace the word. */
export function StatusBadge({ status, children }: { status: string; children?: ReactNode }) {
  const [, tone, icon] = looks.find(([statuses]) => statuses.includes(status)) ?? [];
  const words = status.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return (
    <Tag tone={tone} icon={icon}>
      {children ?? words.charAt(0).toUpperCase() + words.slice(1)}
    </Tag>
  );
}

/** A message within a page or a form. Screen readers announce it. */
export function Notice({ tone = "info", action, children }: { tone?: Tone; action?: ReactNode; children: ReactNode }) {
  const urgent = tone === "bad" || tone === "warn";
  const Icon = urgent ? CircleAlert : tone === "good" ? Check : Info;
  return (
    <div role={urgent ? "alert" : "status"} className={classes.notice} style={toneStyle(tone)}>
      <Icon size={16} color={`var(--${tone})`} aria-hidden />
      <div>{children}</div>
      {action}
    </div>
  );
}
