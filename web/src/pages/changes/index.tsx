import { Route, Routes } from "react-router";
import { NotFound } from "@/ui";
import { ChangeList } from "./ChangeList";
import { ChangePage } from "./ChangePage";

export default function Changes() {
  return (
    <Routes>
      <Route index element={<ChangeList />} />
      <Route path=":id" element={<ChangePage />} />
      <Route path="*" element={<NotFound />} />
    </Routes>
  );
}
