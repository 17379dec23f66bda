import { Button, Group, Modal, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Notice } from "./Status";

interface Props {
  opened: boolean;
  onClose: () => void;
  title: string;
  /** The button's text, such as Delete. */
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  /** Its width, in pixels. */
  size?: number;
  /** The dialog closes when this succeeds, and shows its error when it does not. */
  onConfirm: () => unknown;
  children?: ReactNode;
}

export function Confirm({ opened, onClose, title, verb, danger, disabled, size, onConfirm, children }: Props) {
  const attempt = useMutation({ mutationFn: async () => onConfirm(), onSuccess: () => onClose() });
  return (
    <Modal opened={opened} onClose={onClose} onExitTransitionEnd={attempt.reset} title={title} size={size} centered>
      <Stack>
        <div>{children}</div>
        {attempt.error && <Notice tone="bad">{attempt.error.message}</Notice>}
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose} data-autofocus>
            Cancel
          </Button>
          <Button
            color={danger ? "red" : undefined}
            disabled={disabled}
            loading={attempt.isPending}
            onClick={() => attempt.mutate()}
          >
            {verb}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
