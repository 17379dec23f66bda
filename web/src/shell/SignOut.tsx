import { Stack, Text } from "@mantine/core";
import { LogOut } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { notifyFailure, useToken } from "@/api";
import { signOut } from "@/api/session";
import { draftsOf, saveDraft } from "@/editing/store";
import { Confirm, countOf, paths } from "@/ui";
import { Tool } from "./Tool";

/** Drafts can hold sensitive values, so none is left for the browser's next user. It asks before it discards any. */
export function SignOut() {
  const token = useToken();
  const [drafts, setDrafts] = useState<ReturnType<typeof draftsOf>>([]);
  const close = () => setDrafts([]);
  const begin = () => {
    const found = draftsOf(token.name);
    setDrafts(found);
    if (found.length === 0) signOut().catch(notifyFailure);
  };
  const discard = async () => {
    await signOut();
    for (const { key } of draftsOf(token.name)) saveDraft(key, {});
  };
  return (
    <>
      <Tool label="Sign out" icon={LogOut} onClick={begin} />
      {drafts.length > 0 && (
        <Confirm
          opened
          onClose={close}
          title={`Sign out, and discard ${countOf(drafts.length, "draft")}?`}
          verb="Discard and sign out"
          danger
          onConfirm={discard}
        >
          <Stack gap={4} align="flex-start">
            <Text inherit>Signing out removes from this browser what is not checked in:</Text>
            {drafts.map(({ key, kind, name }) => (
              <Link key={key} to={name ? paths.definition(kind, name) : paths.newDefinition(kind)} onClick={close}>
                {name ? `The ${kind} ${name}` : `A new ${kind}`}
              </Link>
            ))}
          </Stack>
        </Confirm>
      )}
    </>
  );
}
