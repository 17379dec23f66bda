import { Text, Tooltip, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { useColorScheme, useLocalStorage, useMediaQuery } from "@mantine/hooks";
import { Moon, PanelLeft, Sun } from "lucide-react";
import { Link, NavLink, Outlet } from "react-router";
import { useCan, useToken } from "@/api";
import logo from "@/theme/logo.svg";
import classes from "./Frame.module.css";
import { SignOut } from "./SignOut";
import { groups } from "./sections";
import { Tool } from "./Tool";

const atOnce = { getInitialValueInEffect: false };

/** Choosing the system's own scheme goes back to following the system. */
function SchemeToggle() {
  const { setColorScheme } = useMantineColorScheme();
  const system = useColorScheme();
  const other = useComputedColorScheme("light", atOnce) === "dark" ? "light" : "dark";
  return (
    <Tool
      label={`Use the ${other} theme`}
      icon={other === "dark" ? Moon : Sun}
      onClick={() => setColorScheme(other === system ? "auto" : other)}
    />
  );
}

export function Frame() {
  const token = useToken();
  const can = useCan();
  const [folded, setFolded] = useLocalStorage({ key: "eddy-sidebar-folded", defaultValue: false, ...atOnce });
  const cramped = useMediaQuery("(max-width: 900px)", false, atOnce);
  const narrow = folded || cramped;
  return (
    <div className={classes.frame} data-narrow={narrow || undefined}>
      <aside className={classes.sidebar} aria-label="Console">
        <a href="#main" className={classes.skip}>
          Skip to the page
        </a>
        <div className={classes.top}>
          <Link to="/" className={classes.brand} aria-label="Eddy">
            <img src={logo} alt="" width={26} height={26} />
            <span className={classes.wide}>Eddy</span>
          </Link>
          {!cramped && (
            <Tool
              label={folded ? "Widen the sidebar" : "Fold the sidebar"}
              icon={PanelLeft}
              onClick={() => setFolded(!folded)}
            />
          )}
        </div>
        <nav aria-label="Sections" className={classes.nav}>
          {groups.map((group) => (
            <div key={group.label ?? ""} className={classes.group}>
              {group.label && <div className={`${classes.heading} ${classes.wide}`}>{group.label}</div>}
              {group.sections
                .filter(({ needs }) => !needs || can(needs))
                .map(({ label, path, icon: Icon }) => (
                  <Tooltip key={path} label={label} position="right" disabled={!narrow}>
                    <NavLink to={path} aria-label={label} className={classes.link}>
                      <Icon size={16} />
                      <span className={classes.wide}>{label}</span>
                    </NavLink>
                  </Tooltip>
                ))}
            </div>
          ))}
        </nav>
        <div className={classes.account}>
          <div className={`${classes.who} ${classes.wide}`}>
            <Text fw={500} truncate title={token.name}>
              {token.name}
            </Text>
            <Text size="xs" c="dimmed" tt="capitalize">
              {token.role}
            </Text>
          </div>
          <SchemeToggle />
          <SignOut />
        </div>
      </aside>
      <main id="main" tabIndex={-1} className={classes.main}>
        <Outlet />
      </main>
    </div>
  );
}
