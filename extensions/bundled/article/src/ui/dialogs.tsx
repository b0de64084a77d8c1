import { useSignal } from "@preact/signals";
import { NodeSelection } from "@tiptap/pm/state";
import { download } from "../../../_desk/src/files";
import { Button, Dialog, Field, FormDialog, openDialog } from "../../../_desk/src/widgets";
import type { Session } from "../session";
import type { Sheet } from "../sheet";
import { toHtml } from "../text/html";
import { isWebAddress, readSource, referencesOf, sourceFrom } from "../text/references";
import { titleOf } from "../text/sections";
import { toMarkdown } from "../text/writing";

/** People leave the scheme out. */
const addressFrom = (typed: string) =>
  typed
    .trim()
    .replace(/^(?=[\w-]+(\.[\w-]+)+(:\d+)?(\/|$))/, "https://")
    .replaceAll(" ", "%20");

function LinkForm({ sheet: { editor } }: { sheet: Sheet }) {
  const address = useSignal<string>(editor.getAttributes("link").href ?? "");
  function apply(): void {
    const href = addressFrom(address.value);
    if (href && !editor.can().setLink({ href }))
      throw new Error("A link cannot have that address here.");
    const chain = editor.chain().focus().extendMarkRange("link");
    const text = { type: "text", text: href, marks: [{ type: "link", attrs: { href } }] };
    if (!href) chain.unsetLink();
    else if (editor.state.selection.empty && !editor.isActive("link")) chain.insertContent(text);
    else chain.setLink({ href });
    chain.run();
  }
  return (
    <FormDialog label="Link" verb="Apply" action={apply}>
      <Field label="Address" text={address} placeholder="Leave it empty for no link" autofocus />
    </FormDialog>
  );
}

export const editLink = (sheet: Sheet) => openDialog(<LinkForm sheet={sheet} />);

function CitationForm({ sheet, source }: { sheet: Sheet; source: string | undefined }) {
  const given = readSource(source ?? "");
  const [title, address] = [useSignal(given.title), useSignal(given.url ?? "")];
  const known = [...referencesOf(sheet.doc).keys()].map((each) => ({
    ...readSource(each),
    source: each,
  }));
  function apply(): void {
    const [name, url] = [title.value.trim(), addressFrom(address.value)];
    if (url && !isWebAddress(url)) throw new Error("An address starts with https:// or http://.");
    if (!name && !url) throw new Error("Give a title or an address.");
    const same = known.find(
      (each) => each.title === name && (each.url === url || (!url && !source)),
    );
    const attrs = { source: same?.source ?? sourceFrom(name, url) };
    const chain = sheet.editor.chain().focus();
    if (source === undefined)
      return void chain
        .insertContentAt(sheet.editor.state.selection.to, { type: "citation", attrs })
        .run();
    sheet.change((tr) => {
      for (const { pos } of attrs.source === source ? [] : (referencesOf(tr.doc).get(source) ?? []))
        tr.setNodeMarkup(pos, null, attrs);
    });
    chain.run();
  }
  return (
    <FormDialog label={source ? "Edit the reference" : "Cite a source"} verb="Apply" action={apply}>
      <Field label="Title" text={title} suggestions={known.map((each) => each.title)} autofocus />
      <Field label="Address" text={address} placeholder="https://, if it is on the web" />
    </FormDialog>
  );
}

/** Edits the reference of the selected citation, or else adds a citation. */
export function editCitation(sheet: Sheet): void {
  const { selection } = sheet.editor.state;
  const source = selection instanceof NodeSelection ? selection.node.attrs.source : undefined;
  openDialog(<CitationForm sheet={sheet} source={source} />);
}

export function Export({ sheet }: { sheet: Sheet }) {
  const title = titleOf(sheet.doc);
  const name = title.replace(/[\\/:*?"<>|]+/g, " ").trim();
  return (
    <Dialog label="Export">
      <div class="dialog-body stack">
        <p>Both have the references. Suggestions that you have not accepted are left out.</p>
        <div class="buttons">
          <Button onClick={() => download(`${name}.md`, `${toMarkdown(sheet.doc.children)}\n`)}>
            Markdown
          </Button>
          <Button onClick={() => download(`${name}.html`, toHtml(sheet.doc, title))}>HTML</Button>
        </div>
      </div>
    </Dialog>
  );
}

export function Delete({ session, sheet }: { session: Session; sheet: Sheet }) {
  return (
    <FormDialog
      label="Delete this article?"
      verb="Delete"
      isDanger
      action={() => session.remove(sheet)}
    >
      <p>“{titleOf(sheet.doc)}” and all its versions are deleted for good.</p>
    </FormDialog>
  );
}

export function SetUp({ ctx }: { ctx: Switchboard.Context }) {
  const isAdmin = ctx.user.role === "admin";
  return (
    <Dialog label="Set up research">
      <div class="dialog-body stack">
        <p>
          To read pages and check citations, Article uses the Web search extension. It needs no
          search service or key for that, and asks you before each page.
        </p>
        {!isAdmin && (
          <p>
            If Settings → Extensions lists Web search, switch it on. Otherwise, ask an admin to:
          </p>
        )}
        <ol class="desk-steps">
          <li>
            On the server, run <code>pip install trafilatura</code> in Switchboard’s environment.
          </li>
          <li>In the admin site, open Extensions, then Web search.</li>
          <li>Enable it, and choose who may use it. Open tabs follow without a reload.</li>
        </ol>
      </div>
    </Dialog>
  );
}
