import { Navigate, Route, Routes, useParams, useSearchParams } from "react-router";
import { NotFound, paths } from "@/ui";
import { DefinitionPage } from "./DefinitionPage";
import { KindList } from "./KindList";
import { isListed } from "./kinds";
import { Tokens } from "./Tokens";

function OfKind() {
  const { kind = "", name } = useParams();
  const [params] = useSearchParams();
  if (kind === "strategy") return <Navigate replace to={name ? paths.definition(kind, name) : "/strategies"} />;
  if (!isListed(kind)) return <NotFound />;
  if (name === undefined) return <KindList key={kind} kind={kind} />;
  if (kind === "connection")
    return <Navigate replace to={`/registry/connection?${new URLSearchParams({ q: name })}`} />;
  const saved = name === "new" && !params.has("saved") ? undefined : name;
  return <DefinitionPage key={`${kind} ${saved}`} kind={kind} name={saved} />;
}

export default function Registry() {
  return (
    <Routes>
      <Route index element={<Navigate replace to="event" />} />
      <Route path="token" element={<Tokens />} />
      <Route path=":kind/:name?" element={<OfKind />} />
      <Route path="*" element={<NotFound />} />
    </Routes>
  );
}
