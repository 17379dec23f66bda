import { type CSSVariablesResolver, createTheme } from "@mantine/core";

/** What a style element needs in order to pass the content security policy. */
export const styleNonce = document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? "";

const overlay = {
  defaultProps: { closeButtonProps: { "aria-label": "Close" }, overlayProps: { backgroundOpacity: 0.45 } },
  styles: { title: { fontWeight: 600, fontSize: "1rem" } },
};

export const theme = createTheme({
  fontFamily: "Inter, system-ui, sans-serif",
  fontFamilyMonospace: '"JetBrains Mono", ui-monospace, monospace',
  fontSizes: { xs: "0.75rem", sm: "0.84375rem", md: "0.9375rem", lg: "1.0625rem", xl: "1.25rem" },
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.3125rem" }, h2: { fontSize: "0.9375rem" }, h3: { fontSize: "0.84375rem" } },
  },
  primaryColor: "cyan",
  primaryShade: 9,
  colors: {
    gray: [
      "#f7f8fa",
      "#f1f3f6",
      "#e9ecf0",
      "#e2e6eb",
      "#c5ccd6",
      "#9aa4b2",
      "#586374",
      "#465060",
      "#2d3643",
      "#18202b",
    ],
    dark: [
      "#e3e8ef",
      "#bcc5d1",
      "#99a4b4",
      "#6b7686",
      "#333c4a",
      "#272f3b",
      "#1d232d",
      "#161b23",
      "#0f1319",
      "#0a0d12",
    ],
  },
  black: "#18202b",
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    Text: { defaultProps: { size: "sm" } },
    Anchor: { defaultProps: { size: "sm" } },
    Button: { defaultProps: { fw: 500 } },
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Tooltip: { defaultProps: { openDelay: 300, fz: "xs", events: { hover: true, focus: true, touch: false } } },
    Menu: { defaultProps: { shadow: "md", withInitialFocusPlaceholder: false } },
    Modal: overlay,
    Drawer: overlay,
  },
});

const colors = {
  "--mantine-color-text": "var(--text)",
  "--mantine-color-dimmed": "var(--muted)",
  "--mantine-color-placeholder": "var(--muted)",
  "--mantine-color-anchor": "var(--accent)",
  // Mantine's own is lighter, and white on it lacks contrast.
  "--mantine-color-cyan-filled-hover": "#095f6f",
  "--mantine-color-error": "var(--bad)",
};

export const variables: CSSVariablesResolver = () => ({ variables: {}, light: colors, dark: colors });
