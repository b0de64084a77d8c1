import json

from playwright.sync_api import expect

from tests.support.model import fails

MANIFEST = {"id": "mine", "name": "Mine", "version": "1.0.0", "tier": "browser", "entry": "main.js"}


def test_a_chinese_browser_gets_chinese_until_its_user_chooses_english(new_tab, server, user, model):
    tab = new_tab(server.url, locale="zh-CN").open(model=model)
    page = tab.page
    expect(page.locator("html")).to_have_attribute("lang", "zh-hans")
    tab.field("用户名").fill(user.username)
    tab.field("密码").fill(user.password)
    tab.button("登录").click()

    model.script(fails(400, "No."))
    expect(page.get_by_role("heading", name="想聊点什么？")).to_be_visible()
    page.get_by_role("textbox", name="消息", exact=True).fill("你好")
    tab.button("发送").click()
    expect(page.get_by_role("article", name="回答")).to_contain_text("拒绝了请求。")
    tab.check_accessibility()

    page.get_by_role("button", name="设置").click()
    tab.button("扩展").click()
    tab.button("安装…").click()
    tab.field("或粘贴脚本").fill('Extensions.register({id: "mine"})')
    tab.field("其 manifest.json（可选）").fill(json.dumps({**MANIFEST, "permissions": ["chat:read"]}))
    tab.button("继续").click()
    expect(tab.dialog).to_contain_text("读取你的所有对话")
    tab.button("安装").click()

    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    tab.button("通用").click()
    tab.button("English").click()
    expect(tab.button("English")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("html")).to_have_attribute("lang", "en")
    assert not [url for url in fetched if "zh-hans" in url]
    tab.button("Same as the browser").click()
    expect(tab.button("跟随浏览器")).to_have_attribute("aria-pressed", "true")
    assert [url for url in fetched if "zh-hans" in url]
