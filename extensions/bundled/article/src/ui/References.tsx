import { CircleAlert, CircleCheck } from "lucide";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Button, Icon, openDialog, Problem, useAction } from "../../../_desk/src/widgets";
import type { Check } from "../research/evidence";
import { canFetch, checkClaim } from "../research/sources";
import type { Sheet } from "../sheet";
import { type Cited, checkOf, readSource, referencesOf } from "../text/references";
import { SetUp } from "./dialogs";

interface Props {
  ctx: Switchboard.Context;
  sheet: Sheet;
}

export function Verdict(props: {
  claim: string;
  check: Check | null;
  children?: ComponentChildren;
}) {
  const { claim, check, children } = props;
  return (
    <div class="ar-verdict" data-confirmed={`${check?.confirmed}`}>
      <div class="ar-claim">
        <p>{claim}</p>
        {children}
      </div>
      {check && (
        <p class="ar-outcome">
          <Icon icon={check.confirmed ? CircleCheck : CircleAlert} />
          <span>
            {check.confirmed ? "Confirmed by the source" : `Not confirmed. ${check.reason}`}
          </span>
        </p>
      )}
      {check?.passage && <blockquote cite={check.url}>{check.passage}</blockquote>}
    </div>
  );
}

function Use({ ctx, sheet, cited, url }: Props & { cited: Cited; url: string }) {
  const checking = useAction(async () => {
    if (!canFetch(ctx)) return openDialog(<SetUp ctx={ctx} />);
    const check = await checkClaim(ctx, url, cited.claim);
    if (!sheet.editor.isDestroyed) sheet.note(check);
  });
  return (
    <>
      <Verdict claim={cited.claim} check={checkOf(cited)}>
        <Button onClick={checking.run}>{checking.busy ? "Checking…" : "Check"}</Button>
      </Verdict>
      <Problem text={checking.error} />
    </>
  );
}

function Reference({ source, uses, ...props }: Props & { source: string; uses: Cited[] }) {
  const { title, url } = useMemo(() => readSource(source), [source]);
  // Only the nodes and claims are drawn, and they seldom change as the positions do.
  const state = JSON.stringify(uses.map(({ node, claim }) => [claim, node.attrs.check]));
  return useMemo(
    () =>
      url ? (
        <li>
          <a href={url} target="_blank" rel="noreferrer">
            {title}
          </a>
          {uses.map(
            (cited, index) => cited.claim && <Use key={index} {...props} cited={cited} url={url} />,
          )}
        </li>
      ) : (
        <li>{title}</li>
      ),
    [source, state],
  );
}

export function References(props: Props) {
  const references = [...referencesOf(props.sheet.shown.value.doc)];
  if (references.length === 0) return null;
  return (
    <section class="ar-references" aria-label="References">
      <h2>References</h2>
      <ol>
        {references.map(([source, uses]) => (
          <Reference key={source} {...props} source={source} uses={uses} />
        ))}
      </ol>
    </section>
  );
}
