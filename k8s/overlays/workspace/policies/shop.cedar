@id("support-uses-shop")
permit (principal in Group::"support", action in Action::"call_tool", resource in Connection::"shop");
