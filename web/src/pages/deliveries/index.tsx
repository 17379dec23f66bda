import { Empty, Page } from "@/ui";

export default function Deliveries() {
  return (
    <Page title="Deliveries">
      <Empty title="This page is not built yet" />
    </Page>
  );
}
