import { render } from "preact";
import { connect } from "./bus/socket";
import { followConversations } from "./chat/conversations";
import { followMessages } from "./chat/messages";
import { followModels } from "./chat/models";
import { followOutbox } from "./chat/outbox";
import { followThread } from "./chat/thread";
import { loadExtensions } from "./extensions/loader";
import { App } from "./ui/App";

connect();
followConversations();
followMessages();
followThread();
followModels();
followOutbox();
render(<App />, document.getElementById("app") as HTMLElement);
loadExtensions();
