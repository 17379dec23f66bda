import { Route, Routes, useParams, useSearchParams } from "react-router";
import { NotFound } from "@/ui";
import { StrategyList } from "./StrategyList";
import { StrategyPage } from "./StrategyPage";

function One() {
  const { name } = useParams();
  const [query] = useSearchParams();
  const saved = name !== "new" || query.has("saved") ? name : undefined;
  return <StrategyPage key={saved ?? ""} name={saved} />;
}

export default function Strategies() {
  return (
    <Routes>
      <Route index element={<StrategyList />} />
      <Route path=":name" element={<One />} />
      <Route path="*" element={<NotFound />} />
    </Routes>
  );
}
