import { Empty, Page } from "@/ui";

export default function Registry() {
  return (
    <Page title="Registry">
      <Empty title="This page is not built yet" />
    </Page>
  );
}
