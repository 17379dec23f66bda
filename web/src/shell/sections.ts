import {
  Activity,
  GitPullRequest,
  Library,
  type LucideIcon,
  Scale,
  ScrollText,
  Send,
  Server,
  Waypoints,
} from "lucide-react";
import type { ComponentType } from "react";
import type { OperationId } from "@/api";
import { kinds } from "@/ui/Kind";

export interface Section {
  label: string;
  /** Its page also gets the paths below this one, unless it is the root. */
  path: string;
  icon: LucideIcon;
  load: () => Promise<{ default: ComponentType }>;
  /** It is offered only to the roles that may call this. */
  needs?: OperationId;
}

export const groups: { label?: string; sections: Section[] }[] = [
  { sections: [{ label: "Flows", path: "/", icon: Waypoints, load: () => import("@/pages/flows") }] },
  {
    label: "Design",
    sections: [
      {
        label: "Strategies",
        path: "/strategies",
        icon: kinds.strategy.icon,
        load: () => import("@/pages/strategies"),
      },
      { label: "Registry", path: "/registry", icon: Library, load: () => import("@/pages/registry") },
      { label: "Changes", path: "/changes", icon: GitPullRequest, load: () => import("@/pages/changes") },
    ],
  },
  {
    label: "Operations",
    sections: [
      { label: "Events", path: "/events", icon: Activity, load: () => import("@/pages/events") },
      { label: "Deliveries", path: "/deliveries", icon: Send, load: () => import("@/pages/deliveries") },
      {
        label: "Reconciliation",
        path: "/reconciliation",
        icon: Scale,
        load: () => import("@/pages/reconciliation"),
      },
      { label: "Cluster", path: "/cluster", icon: Server, load: () => import("@/pages/cluster") },
      {
        label: "Audit",
        path: "/audit",
        icon: ScrollText,
        load: () => import("@/pages/audit"),
        needs: "listAudit",
      },
    ],
  },
];
