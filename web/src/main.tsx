import { render } from "preact";
import { connect } from "./api/socket.ts";
import { startSaveModes } from "./save/start.ts";
import { App } from "./shell/App.tsx";
import { followAddress } from "./shell/route.ts";

connect();
await startSaveModes();
followAddress();
render(<App />, document.body);
