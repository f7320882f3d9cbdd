import { useEffect } from "react";
import { onAnyChange } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { paths } from "../shell/routes";
import { Page } from "../ui/Page";
import { Await, Failure, Loading } from "../ui/states";
import { BACK_TO_SESSIONS, SessionPage } from "./SessionPage";

const START_OF_ID = /^[\da-f][\da-f-]{0,34}$/i;

/** The address takes the start of an id too, as the command line prints it. */
export function SessionByName({ name }: { name: string }) {
  return START_OF_ID.test(name) ? <Lookup idPrefix={name} /> : <SessionPage id={name} />;
}

function Lookup({ idPrefix }: { idPrefix: string }) {
  const query = useQuery("session.list", { idPrefix, limit: 2 }, onAnyChange);
  const [first, second] = query.data?.sessions ?? [];
  const id = second ? undefined : first?.agentSessionId;
  useEffect(() => {
    if (id) location.replace(paths.session(id));
  }, [id]);
  const problem = second
    ? `several sessions start with ${idPrefix}, so give more of the id`
    : `no session that is shared with you starts with ${idPrefix}`;
  return (
    <Page title="Session" back={BACK_TO_SESSIONS}>
      <Await query={query}>
        {() => (id ? <Loading /> : <Failure error={new Error(problem)} />)}
      </Await>
    </Page>
  );
}
