import { Button, Text, Title } from "@mantine/core";
import { Waypoints } from "lucide-react";
import { Link } from "react-router";
import { useCan } from "@/api";
import { CodeBlock, Empty, KindIcon } from "@/ui";
import classes from "./flows.module.css";

const steps = [
  {
    kind: "event",
    title: "1. Register an event",
    text: "Name what your systems will send, and its fields.",
    verb: "New event",
  },
  {
    kind: "strategy",
    title: "2. Draw a strategy",
    text: "Filter, window and match its events, and emit an alert.",
    verb: "New strategy",
  },
  {
    kind: "agent",
    title: "3. Add an agent",
    text: "Act on the alert: call a webhook, or write a table.",
    verb: "New agent",
  },
] as const;

/** What an empty project shows. */
export function Begin() {
  const mayDesign = useCan()("createChange");
  return (
    <div className={classes.begin}>
      <Empty icon={Waypoints} tone="accent" title="Nothing flows yet">
        This page will draw the project, live.{" "}
        {mayDesign ? "It takes three steps." : "An author or an admin can begin it, in three steps."}
      </Empty>
      <ol>
        {steps.map(({ kind, title, text, verb }) => (
          <li key={kind}>
            <KindIcon kind={kind} size={18} tile />
            <Title order={2}>{title}</Title>
            <Text c="dimmed">{text}</Text>
            {mayDesign && (
              <Button
                component={Link}
                to={kind === "strategy" ? "/strategies/new" : `/registry/${kind}/new`}
                size="xs"
                variant={kind === "event" ? "filled" : "default"}
              >
                {verb}
              </Button>
            )}
          </li>
        ))}
      </ol>
      <Text c="dimmed" mb={8}>
        Or look around an example bank first:
      </Text>
      <CodeBlock text="eddy demo" />
    </div>
  );
}
