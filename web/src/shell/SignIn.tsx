import { Button, Code, PasswordInput, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { signIn } from "@/api/session";
import logo from "@/theme/logo.svg";
import { Notice } from "@/ui/Status";
import classes from "./SignIn.module.css";

export function SignIn({ reason }: { reason?: string }) {
  useDocumentTitle("Sign in · Eddy");
  const [secret, setSecret] = useState("");
  const attempt = useMutation({ mutationFn: () => signIn(secret.trim()) });
  return (
    <main className={classes.page}>
      <form
        className={classes.card}
        onSubmit={(event) => {
          event.preventDefault();
          attempt.mutate();
        }}
      >
        <Stack gap="lg">
          <Stack gap={4} align="center">
            <img src={logo} alt="" width={44} height={44} />
            <Title order={1} mt="sm">
              Sign in to Eddy
            </Title>
            <Text c="dimmed">{location.host}</Text>
          </Stack>
          {attempt.error && <Notice tone="bad">{attempt.error.message}</Notice>}
          {attempt.isIdle && reason && <Notice tone="warn">{reason}</Notice>}
          <PasswordInput
            label="Token"
            placeholder="eddy_…"
            autoComplete="current-password"
            autoFocus
            required
            withAsterisk={false}
            value={secret}
            onChange={(event) => setSecret(event.currentTarget.value)}
          />
          <Button type="submit" loading={attempt.isPending}>
            Sign in
          </Button>
        </Stack>
        <Text size="xs" c="dimmed" className={classes.help}>
          The server prints a token at its first start. An admin makes more with{" "}
          <Code fz="0.6875rem">eddy token create</Code>.
        </Text>
      </form>
    </main>
  );
}
