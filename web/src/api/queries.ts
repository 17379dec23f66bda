import { notifications } from "@mantine/notifications";
import { keepPreviousData, QueryClient, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { type Answer, callUnchecked, type Input, type InputThen } from "./call";
import { Problem } from "./http";
import { type OperationId, onSessionChange } from "./session";

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server may be on this machine, so being offline says nothing.
    queries: { networkMode: "always", retry: (n, error) => n < 1 && error instanceof Problem && error.status === 0 },
    mutations: { networkMode: "always" },
  },
});

// What one role has read must not be shown to the next.
onSessionChange(() => queryClient.clear());

interface ReadOptions {
  enabled?: boolean;
  /** In milliseconds. It pauses while the tab is hidden. */
  refetchInterval?: number | false;
  /** Keeps showing the last answer while that for a new input loads. */
  keepPrevious?: boolean;
  /** In milliseconds: how long an answer is used before it is read again. */
  staleTime?: number;
}

/** Reads an operation. Its query key is `[id, input]`. */
export function useApi<Id extends OperationId>(id: Id, ...[input, options]: InputThen<Id, ReadOptions>) {
  const { keepPrevious, ...rest } = options ?? {};
  return useQuery<Answer<Id>>({
    queryKey: [id, input],
    queryFn: ({ signal }) => callUnchecked(id, input, signal),
    ...(keepPrevious && { placeholderData: keepPreviousData<Answer<Id>> as never }),
    ...rest,
  });
}

/** Reads a list that has `after` and `next`, a page at a time. */
export function usePages<Id extends OperationId>(
  id: Id,
  ...[input, options]: InputThen<Id, Omit<ReadOptions, "keepPrevious">>
) {
  const { query } = (input ?? {}) as { query?: object };
  return useInfiniteQuery({
    queryKey: [id, input, "pages"],
    queryFn: ({ signal, pageParam }) => callUnchecked(id, { ...input, query: { ...query, after: pageParam } }, signal),
    initialPageParam: "",
    getNextPageParam: (page) => (page as { next?: string }).next,
    ...options,
  });
}

interface ActionOptions<Id extends OperationId> {
  /** A notification of success. */
  done?: string | ((answer: Answer<Id>) => string);
  /** The caller shows `error` itself, as a form does, so there is no notification of it. */
  inline?: boolean;
}

/** Changes something, and then reads again whatever is on the page. */
export function useAction<Id extends OperationId>(id: Id, { done, inline }: ActionOptions<Id> = {}) {
  return useMutation<Answer<Id>, Error, Input<Id>>({
    mutationFn: (input) => callUnchecked(id, input),
    onSuccess: (answer) => {
      if (done) notify(typeof done === "string" ? done : done(answer));
      void queryClient.invalidateQueries();
    },
    onError: inline ? undefined : notifyFailure,
  });
}

const closeButtonProps = { "aria-label": "Dismiss" };

export function notify(message: string) {
  notifications.show({ message, withBorder: true, closeButtonProps });
}

export function notifyFailure({ message }: Error) {
  notifications.show({ message, color: "red", withBorder: true, autoClose: 15_000, closeButtonProps });
}
