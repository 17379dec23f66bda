import { Empty, Page } from "@/ui";

export default function Changes() {
  return (
    <Page title="Changes">
      <Empty title="This page is not built yet" />
    </Page>
  );
}
