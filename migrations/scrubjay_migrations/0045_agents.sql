-- What an agent can learn of its own reach, and its word that a citation is wrong.

-- As `scope_to_contribute_to` and `record_turn` judge it.
create function agents_scopes() returns table (name text, may text[])
language plpgsql stable security definer set search_path from current as $$
declare
    agent agents := (select agents from agents where id = require_agent());
    recording bigint[] := array(
        select id from unnest(agent.open_scopes || (private_scope_of(agent.owner_id)).id) as id
        where holds(agent.owner_id, id, 'contributor'));
begin
    return query
    select s.name, array_remove(array[case when r.role is not null then 'read' end,
                                      case when r.role >= 'contributor' then 'propose' end,
                                      case when s.id = any(recording) then 'record' end], null)
    from scopes as s left join current_roles() as r on r.scope_id = s.id
    where r.role is not null or s.id = any(recording)
    order by s.kind <> 'system', s.name;
end $$;

-- One that was reported without a key has only its id.
create function resolve_own_by_id(wanted text, note text) returns text
language plpgsql security definer set search_path from current as $$
begin
    perform own_blocker(wanted);
    return (select resolve_own(key, note) from blockers where id = wanted and status <> 'resolved');
end $$;

-- The errand of a person's "This is wrong". It changes nothing until someone acts on its card.
create function flag_citation(wanted text, wanted_record bigint, quoted bigint[], reason text)
returns text language plpgsql security definer set search_path from current as $$
declare
    agent agents := (select agents from agents where id = require_agent());
    theirs text := format('agent %s ', agent.id);
    topic text;
    memory memories;
    held records;
begin
    quoted := array(select distinct id from unnest(quoted) as id where wanted is null order by id);
    if wanted is not null then
        memory := lock_memory(wanted);
        perform standing_version(wanted);
    else
        select * into held from records
        where id = wanted_record and scope_id in (select scope_id from current_roles());
        if not found then
            perform refuse(404, 'That document is gone, or you may not read it.');
        elsif not quoted <@ array(select id from passages where record_id = held.id) then
            perform refuse(409, 'That record has no such passages now. Ask again for a fresh citation.');
        end if;
    end if;
    topic := theirs || md5(concat_ws(' ', wanted, held.id, quoted));
    perform from agents where id = agent.id for no key update;
    if (select count(*) >= 20 from errands
        where kind = 'wrong' and outcome is null and starts_with(key, theirs) and key <> topic) then
        perform refuse(409, 'Twenty flags of this agent still wait for a person. Try again later.');
    end if;
    return add_errand(jsonb_build_object(
        'kind', 'wrong', 'key', topic,
        'scope_id', coalesce(memory.scope_id, held.scope_id), 'record_id', held.id,
        'memory_ids', array_remove(array[wanted], null),
        'to_id', coalesce(owner_of(memory), keeper_of(held)),
        'facts', jsonb_build_object(
            'agent', agent.name, 'text', reason, 'source', held.source, 'url', held.url,
            'is_message', held.kind <> 'document', 'passages', quoted)));
end $$;

grant execute on function agents_scopes, resolve_own_by_id, flag_citation to scrubjay_api;
