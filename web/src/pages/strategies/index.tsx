import { Empty, Page } from "@/ui";

export default function Strategies() {
  return (
    <Page title="Strategies">
      <Empty title="This page is not built yet" />
    </Page>
  );
}
