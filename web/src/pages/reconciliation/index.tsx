import { Empty, Page } from "@/ui";

export default function Reconciliation() {
  return (
    <Page title="Reconciliation">
      <Empty title="This page is not built yet" />
    </Page>
  );
}
