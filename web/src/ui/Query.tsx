import { Button, Center, Loader, Text } from "@mantine/core";
import { CloudAlert, Inbox, type LucideIcon, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Problem } from "@/api";
import classes from "./Query.module.css";
import { Notice } from "./Status";
import { type Tone, toneStyle } from "./tone";

/** It appears only after a moment, so that a quick answer does not flicker. */
export function Loading() {
  return (
    <Center role="status" aria-label="Loading" aria-busy className={classes.loading}>
      <Loader size="sm" color="var(--accent)" />
    </Center>
  );
}

interface EmptyProps {
  icon?: LucideIcon;
  tone?: Tone;
  title: string;
  action?: ReactNode;
  /** What to do about it. */
  children?: ReactNode;
}

export function Empty({ icon: Icon = Inbox, tone = "neutral", title, action, children }: EmptyProps) {
  return (
    <div className={classes.empty}>
      <span className={classes.icon} style={toneStyle(tone)}>
        <Icon size={20} aria-hidden />
      </span>
      <Text fw={600} size="md">
        {title}
      </Text>
      {children && (
        <Text component="div" c="dimmed" maw={480}>
          {children}
        </Text>
      )}
      {action && <div className={classes.action}>{action}</div>}
    </div>
  );
}

function Retry({ retry }: { retry: () => unknown }) {
  return (
    <Button variant="default" size="xs" onClick={() => retry()}>
      Try again
    </Button>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  const look: EmptyProps =
    error instanceof Problem && error.status === 404
      ? { icon: SearchX, title: "Nothing is here" }
      : { icon: CloudAlert, tone: "bad", title: "This could not be shown", action: retry && <Retry retry={retry} /> };
  return (
    <div role="alert">
      <Empty {...look}>{error.message}</Empty>
    </div>
  );
}

interface QueryProps<T> {
  of: { data: T | undefined; error: Error | null; refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** Shows a query's data, or that it is loading or has failed. Data that could not be refreshed stays, with a warning. */
export function Query<T>({ of: { data, error, refetch }, children }: QueryProps<T>) {
  if (data === undefined) return error ? <Failure error={error} retry={refetch} /> : <Loading />;
  return (
    <>
      {error && (
        <Notice tone="warn" action={<Retry retry={refetch} />}>
          This may be out of date. {error.message}
        </Notice>
      )}
      {children(data)}
    </>
  );
}

interface LoadMoreProps {
  of: { hasNextPage: boolean; isFetchingNextPage: boolean; fetchNextPage: () => unknown };
  children?: ReactNode;
}

/** The foot of a list from `usePages`, while there is more. */
export function LoadMore({ of, children = "Load more" }: LoadMoreProps) {
  if (!of.hasNextPage) return null;
  return (
    <div className={classes.more}>
      <Button variant="default" size="xs" loading={of.isFetchingNextPage} onClick={() => of.fetchNextPage()}>
        {children}
      </Button>
    </div>
  );
}
