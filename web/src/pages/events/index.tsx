import { Empty, Page } from "@/ui";

export default function Events() {
  return (
    <Page title="Events">
      <Empty title="This page is not built yet" />
    </Page>
  );
}
