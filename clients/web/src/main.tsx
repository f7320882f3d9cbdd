import { createRoot } from "react-dom/client";
import { App } from "./shell/App";
import { applyTheme, storedTheme } from "./shell/theme";
import "./styles/index.css";
import { guardAgainstDoubleClicks } from "./ui/double-click";

applyTheme(storedTheme());
guardAgainstDoubleClicks();
createRoot(document.getElementById("console")!).render(<App />);
