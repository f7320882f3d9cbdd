import { LogOut } from "lucide-react";
import { useState } from "react";
import { useAccount } from "../data/account";
import { SignOutButton } from "../shell/SignOutButton";
import { applyTheme, storedTheme, type Theme } from "../shell/theme";
import { Field, Select } from "../ui/Field";

const THEMES = [
  ["system", "Follow the system"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

export function ThisBrowser() {
  const { me, signOut } = useAccount();
  const [theme, setTheme] = useState(storedTheme);
  const choose = (next: Theme) => {
    applyTheme(next);
    setTheme(next);
  };
  return (
    <>
      <div className="card row">
        <p className="grow">
          Signed in as <b>{me.name}</b>, with the role {me.role}.
        </p>
        <SignOutButton icon={LogOut} signOut={signOut}>
          Sign out
        </SignOutButton>
      </div>
      <div className="columns">
        <Field label="Theme">
          <Select value={theme} choices={THEMES} onChange={choose} />
        </Field>
      </div>
      <p className="hint">
        <a href="assets/licences.txt">Licences of the console’s libraries</a>
      </p>
    </>
  );
}
