import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { type RouteObject, useRouteError } from "react-router";
import { useCan, useToken } from "@/api";
import { useSession } from "@/api/session";
import { NotFound, Page } from "@/ui/Page";
import { Empty, Failure, Loading } from "@/ui/Query";
import { Frame } from "./Frame";
import { SignIn } from "./SignIn";
import { groups, type Section } from "./sections";

/** The form takes the place of whatever page was asked for, so signing in leads back to it. */
function Gate() {
  const session = useSession();
  if (session.state === "unknown") return <Loading />;
  return session.state === "in" ? <Frame /> : <SignIn reason={session.reason} />;
}

function Guarded({ section, children }: { section: Section; children: ReactNode }) {
  const can = useCan();
  const { role } = useToken();
  if (section.needs && !can(section.needs)) {
    return (
      <Page title={section.label}>
        <Empty icon={Lock} title={`The role ${role} may not see this page`}>
          Ask an admin for a token with another role.
        </Empty>
      </Page>
    );
  }
  return children;
}

function Crash() {
  const error = useRouteError();
  return (
    <Page title="Something went wrong">
      <Failure error={error instanceof Error ? error : new Error(String(error))} retry={() => location.reload()} />
    </Page>
  );
}

const pages = groups.flatMap(({ sections }) =>
  sections.map((section) => ({
    path: section.path === "/" ? "/" : `${section.path}/*`,
    // Not React's lazy, which holds a page back for 300 ms once it has shown a fallback.
    lazy: async () => {
      const { default: Content } = await section.load();
      return {
        element: (
          <Guarded section={section}>
            <Content />
          </Guarded>
        ),
      };
    },
    errorElement: <Crash />,
  })),
);

export const routes: RouteObject[] = [
  {
    element: <Gate />,
    hydrateFallbackElement: <Loading />,
    errorElement: <Crash />,
    children: [...pages, { path: "*", element: <NotFound /> }],
  },
];
