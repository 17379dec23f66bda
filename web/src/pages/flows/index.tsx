import { Empty, Page } from "@/ui";

export default function Flows() {
  return (
    <Page title="Flows">
      <Empty title="This page is not built yet" />
    </Page>
  );
}
