import type { IconNode } from "lucide";
import { Icon } from "./Icon";

interface Props {
  icon: IconNode;
  label: string;
  accept: string;
  multiple?: boolean;
  onChoose(files: File[]): void;
}

/** A wide button that opens the browser's file chooser, and takes dropped files too. */
export function FilePicker({ icon, label, onChoose, ...kinds }: Props) {
  const choose = (files?: FileList | null) => files?.length && onChoose([...files]);
  const onChange = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    choose(input.files);
    // Or choosing the same file again would be no change.
    input.value = "";
  };
  // Stopped here, or the chat behind the dialog would take the file as an attachment.
  const takeOver = (event: DragEvent) => {
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "drop") choose(event.dataTransfer?.files);
  };
  return (
    <label class="button file-picker" onDragOver={takeOver} onDrop={takeOver}>
      <Icon icon={icon} />
      {label}
      <input type="file" class="visually-hidden" onChange={onChange} {...kinds} />
    </label>
  );
}
