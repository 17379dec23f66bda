import { Route, Routes } from "react-router";
import { NotFound } from "@/ui";
import { EventPage } from "./EventPage";
import { EventsPage } from "./EventsPage";

export default function Events() {
  return (
    <Routes>
      <Route index element={<EventsPage />} />
      <Route path=":eventId" element={<EventPage />} />
      <Route path="*" element={<NotFound />} />
    </Routes>
  );
}
