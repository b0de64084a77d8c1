import { ChatSettings } from "./ChatSettings";
import { CompareModels } from "./CompareModels";
import { TemporaryToggle } from "./ComposerNotes";
import { ModelPicker } from "./ModelPicker";
import { ToolChoice } from "./ToolChoice";

export function ChatHeader() {
  return (
    <div class="chat-header">
      <ModelPicker />
      <ToolChoice />
      <ChatSettings />
      <CompareModels />
      <TemporaryToggle />
    </div>
  );
}
