import { useState } from "react";
import { useSearchParams } from "react-router";

/** State that lives in the URL's query, where defaults are left out. A change replaces the history's entry, unless pushed. */
export function useFilters<Key extends string>(defaults: Record<Key, string>) {
  const [params, setParams] = useSearchParams();
  // The router changes in a transition, which is too late for the caret of a text input.
  const [pending, setPending] = useState<{ from: URLSearchParams; to: URLSearchParams }>();
  const current = pending?.from === params ? pending.to : params;
  const values = { ...defaults };
  for (const key in defaults) values[key] = current.get(key) ?? defaults[key];

  function change(changes: Partial<Record<Key, string>>, { push = false } = {}) {
    const next = new URLSearchParams(location.search);
    for (const key in changes) {
      const value = changes[key];
      if (value === undefined || value === defaults[key]) next.delete(key);
      else next.set(key, value);
    }
    setPending({ from: params, to: next });
    setParams(next, { replace: !push });
  }
  return [values, change] as const;
}
